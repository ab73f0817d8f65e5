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
	// MaxScript is the longest command line that is read.
	MaxScript = 1 << 20
	// maxSteps bounds the statements that are followed, those of functions and inner scripts included.
	maxSteps = 20_000
	// maxFrames allows for a few hundred levels of nesting.
	maxFrames = 5_000
)

var errTooComplex = errors.New("it is too long or too deeply nested")

// Word is an argument after expansion.
type Word struct {
	Text string
	// Partial means that Text is only its start, and the rest is known once the command runs.
	Partial bool
}

// Call is one program that may be started, or one redirection to a file.
type Call struct {
	// Args has no wrapper such as env or sudo. A redirection has none at all.
	Args []Word
	// Output is the file that a redirection writes.
	Output Word
	// Dir is absolute, with its links unresolved. A call that may run in several folders is listed for each.
	Dir string
	// DirUncertain means that the command went from Dir to some folder that can't be known yet.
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

// Predictor foretells what a call prints inside $(...), or through a pipe to a shell. A folder that it names is taken to exist by then.
type Predictor func(Call) (output string, known bool)

// Calls lists the calls of a script that starts in the absolute folder dir, in their order.
func Calls(script, dir string, oracle Predictor) ([]Call, error) {
	if len(script) > MaxScript {
		return nil, fmt.Errorf("it is longer than %d KiB", MaxScript>>10)
	}
	w := newWalker(oracle)
	w.script(script, &scope{dirs: []workDir{{path: dir}}})
	return w.calls, w.err
}

// CallsOf is Calls for a command that is given as words.
func CallsOf(args []Word, dir string, oracle Predictor) ([]Call, error) {
	w := newWalker(oracle)
	w.program(args, nil, &scope{dirs: []workDir{{path: dir}}})
	return w.calls, w.err
}

func parse(script string) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(depthLimitReader{strings.NewReader(script)}, "")
}

// depthLimitReader stops a parser that has recursed too far. The parser has no
// limit of its own, and a stack overflow can't be recovered from.
type depthLimitReader struct{ io.Reader }

func (r depthLimitReader) Read(buffer []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooComplex
	}
	return r.Reader.Read(buffer)
}
