package runner

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The exit codes with which a shell reports a command that it could not start.
const (
	ExitNotExecutable = 126
	ExitNotFound      = 127
)

// StartError reports a user's command that could not be started.
type StartError struct {
	Name string
	// ExitCode is ExitNotExecutable or ExitNotFound.
	ExitCode int
	Cause    error
}

func (e *StartError) Error() string {
	if e.ExitCode == ExitNotFound {
		return e.Name + ": command not found"
	}
	return e.Name + ": can't be executed"
}

func (e *StartError) Unwrap() error { return e.Cause }

func (c Command) startError(cause error) *StartError {
	_, missing := errors.AsType[*NotFoundError](cause)
	missing = missing || errors.Is(cause, fs.ErrNotExist)
	if strings.Contains(c.Name, "/") { // a script whose interpreter is missing is there all the same
		_, err := os.Stat(c.inDir(c.Name))
		missing = errors.Is(err, fs.ErrNotExist)
	}
	if missing {
		return &StartError{Name: c.Name, ExitCode: ExitNotFound, Cause: cause}
	}
	return &StartError{Name: c.Name, ExitCode: ExitNotExecutable, Cause: cause}
}

// Locate names the program that a shell in c.Dir, with the PATH of c.Env, would run, so that fr can start it from another folder.
// If there is none, it returns a *StartError.
func (c Command) Locate() (Command, error) {
	program, err := c.programInDir()
	if err != nil {
		return c, c.startError(err)
	}
	c.Name = program
	return c, nil
}

// programInDir leaves a name as it is if an absolute entry of fr's own PATH has it.
func (c Command) programInDir() (string, error) {
	if strings.Contains(c.Name, "/") {
		return Find(c.inDir(c.Name))
	}
	own := os.Getenv("PATH")
	path := cmp.Or(Environ(c.Env).Get("PATH"), own)
	for _, entry := range filepath.SplitList(path) {
		found, err := Find(c.inDir(filepath.Join(entry, c.Name)))
		if err == nil && filepath.IsAbs(entry) && path == own {
			return c.Name, nil
		} else if err == nil {
			return found, nil
		}
	}
	return "", &NotFoundError{Name: c.Name}
}

func (c Command) inDir(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return c.Dir + "/" + path
}

// asScript is the command run by sh, which is what a shell does with a script that has no #! line.
func (c Command) asScript() Command {
	script, _ := Find(c.Name) // it was found a moment ago
	c.Name, c.Args = "/bin/sh", append([]string{script}, c.Args...)
	return c
}
