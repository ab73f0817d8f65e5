package job

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
)

// maxLine is the length at which a line without an end is printed as if it had one.
const maxLine = 1 << 20

// Result is how a command went in one workspace.
type Result struct {
	Branch   string
	ExitCode int
	// Err says why the command did not run to its end.
	Err  error
	Took time.Duration
}

// Passed reports whether the command exited with 0.
func (r Result) Passed() bool { return r.Err == nil && r.ExitCode == 0 }

// RunInAll runs a command in each workspace, in at most parallel at a time. Each line of output starts with its branch. If the output
// can't be written, it ends the commands and returns the error.
func RunInAll(
	ctx context.Context, workspaces []workspace.Workspace, command workspace.Command, parallel int, stdout, stderr io.Writer,
) ([]Result, error) {
	closedPipe := make(chan os.Signal, 1)
	signal.Notify(closedPipe, syscall.SIGPIPE) // if fr died of it, the commands would run on
	defer signal.Stop(closedPipe)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	width := 0
	for _, w := range workspaces {
		width = max(width, ansi.StringWidth(ui.Printable(w.Record.Branch)))
	}
	var turn sync.Mutex
	results := iter.Mapper[workspace.Workspace, Result]{MaxGoroutines: parallel}.Map(workspaces, func(w *workspace.Workspace) Result {
		result, began := Result{Branch: w.Record.Branch, Err: context.Cause(ctx)}, time.Now()
		if result.Err != nil {
			return result
		}
		name := ui.Printable(result.Branch)
		label := name + strings.Repeat(" ", width-ansi.StringWidth(name)) + " | "
		out := labeller{out: stdout, label: label, turn: &turn, fail: fail}
		errOut := labeller{out: stderr, label: label, turn: &turn, fail: fail}
		result.ExitCode, result.Err = w.ExecTo(ctx, command, &out, &errOut)
		out.flush()
		errOut.flush()
		result.Took = time.Since(began)
		return result
	})
	return results, context.Cause(ctx)
}

// labeller writes whole lines, each after a label.
type labeller struct {
	out   io.Writer
	label string
	// turn is shared by all labellers, since their outputs may be one file.
	turn *sync.Mutex
	// fail is told if out can't be written.
	fail    func(error)
	partial []byte
}

func (l *labeller) Write(data []byte) (int, error) {
	l.partial = append(l.partial, data...)
	end := bytes.LastIndexByte(l.partial, '\n') + 1
	l.print(l.partial[:end])
	l.partial = l.partial[end:]
	if len(l.partial) >= maxLine {
		l.flush()
	}
	return len(data), nil
}

// flush prints a line that has no end.
func (l *labeller) flush() {
	if len(l.partial) > 0 {
		l.print(append(l.partial, '\n'))
		l.partial = nil
	}
}

func (l *labeller) print(lines []byte) {
	if len(lines) == 0 {
		return
	}
	var labelled []byte
	for line := range bytes.Lines(lines) {
		labelled = append(append(labelled, l.label...), line...)
	}
	l.turn.Lock()
	defer l.turn.Unlock()
	if _, err := l.out.Write(labelled); err != nil {
		l.fail(err)
	}
}
