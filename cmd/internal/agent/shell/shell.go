// Package shell works out, without running anything, which programs a Bash
// command line would start and in which folders.
package shell

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// MaxScript is the length in bytes of the longest command line that is analysed.
	MaxScript = 1 << 20
	// maxSteps limits the number of statements and calls that are followed, including those in functions and inner
	// scripts.
	maxSteps = 20_000
	// maxFrames limits the parser's stack depth. It allows a few hundred levels of nesting.
	maxFrames = 5_000
)

var errTooComplex = errors.New("it is too long or too deeply nested")

// Word is an argument after expansion.
type Word struct {
	Text string
	// Partial means that Text is only the start of the word. The rest can't be known until the command runs.
	Partial bool
}

// Call is one program that may be started, or one redirection to a file.
type Call struct {
	// Args is the program and its arguments, without wrappers such as env or sudo. It is empty for a redirection.
	Args []Word
	// Output is the file that a redirection writes.
	Output Word
	// Dir is absolute, with its links unresolved. A call that may run in several folders is listed for each.
	Dir string
	// DirUncertain means that the script changed from Dir to a folder that can't be known until it runs.
	DirUncertain bool
}

// Program is the name of the program without its folder, or "" when that is unknown.
func (c Call) Program() string {
	if len(c.Args) == 0 || c.Args[0].Partial {
		return ""
	}
	return filepath.Base(c.Args[0].Text)
}

// Texts returns the text of each word.
func Texts(words []Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return texts
}

// Predictor returns what a call would print inside $(...) or into a pipe to a shell, if it knows. If the output is a
// folder, the rest of the script is followed as if that folder exists.
type Predictor func(Call) (output string, known bool)

// Calls lists, in order, the calls of a script that starts in the absolute folder dir. With an error, it still returns
// the calls that it found.
func Calls(script, dir string, predict Predictor) ([]Call, error) {
	if len(script) > MaxScript {
		return nil, fmt.Errorf("it is longer than %d KiB", MaxScript>>10)
	}
	w, s := start(dir, predict)
	w.script(script, s)
	return w.calls, w.err
}

// Parse parses a script as Bash.
func Parse(script string) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(depthLimitReader{strings.NewReader(script)}, "")
}

// CallsIn is Calls for statements that Parse has returned.
func CallsIn(statements []*syntax.Stmt, dir string, predict Predictor) ([]Call, error) {
	w, s := start(dir, predict)
	w.list(statements, s)
	return w.calls, w.err
}

// CallsOf is Calls for a command that is given as words.
func CallsOf(args []Word, dir string, predict Predictor) ([]Call, error) {
	w, s := start(dir, predict)
	w.program(args, nil, s)
	return w.calls, w.err
}

// depthLimitReader fails when the parser that reads from it has recursed too deeply. The parser has no limit of its own,
// and Go can't recover from a stack overflow.
type depthLimitReader struct{ io.Reader }

func (r depthLimitReader) Read(buffer []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooComplex
	}
	return r.Reader.Read(buffer)
}
