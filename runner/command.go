// Package runner is the only package that starts a process.
package runner

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os/exec"
	"strings"
	"time"
	"unicode"
)

// Command describes one process. Its arguments appear in traces and errors, so
// a secret belongs in Env or Stdin.
type Command struct {
	Name string
	Args []string
	Dir  string
	// Env is the whole environment; nil inherits fr's.
	Env   []string
	Stdin io.Reader
	// Timeout ends the process after that long; zero means no limit.
	Timeout time.Duration
	// Prompts lets the process use fr's terminal, for example to ask for a password.
	// Otherwise it has no terminal, and a prompt fails instead of hanging.
	Prompts bool
	// Finishes is for a brief command that a signal could harm. Capture and Stream give it a few seconds more when their context ends,
	// and it gets no SIGTERM if fr is killed. It must start no daemon, since it inherits the locks of [ShareLock].
	Finishes bool
}

// String is the command as one would type it into a shell.
func (c Command) String() string {
	return Join(append([]string{c.Name}, c.Args...)...)
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("_@%+=:,./-", r)
}

// Quote makes text one word for a POSIX shell.
func Quote(text string) string {
	if text != "" && !strings.ContainsFunc(text, needsQuotes) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Join quotes each word and joins them into a command line.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

// Find returns the path of a program, or a *NotFoundError.
func Find(name string) (string, error) {
	path, err := exec.LookPath(name)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return "", &NotFoundError{Name: name}
	}
	return path, err
}

type traceKey struct{}

// WithTrace returns a context under which trace is called for each command
// before it starts.
func WithTrace(ctx context.Context, trace func(Command)) context.Context {
	return context.WithValue(ctx, traceKey{}, trace)
}

func traceStart(ctx context.Context, c Command) {
	if trace, ok := ctx.Value(traceKey{}).(func(Command)); ok {
		trace(c)
	}
}
