package workspace

import (
	"context"
	"errors"
	"io"
	"os"
	"strconv"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/container/ports"
	"fr/gitops"
	"fr/runner"
)

// ErrKilled means that a signal ended a supervised command, which so has no exit code.
var ErrKilled = errors.New("it was killed")

// Supervise runs a command at the root of the worktree, without input, and
// returns its exit code. Both its streams go to out. When ctx ends, so do the
// command and its children.
func (w Workspace) Supervise(ctx context.Context, args []string, out io.Writer) (int, error) {
	hold, err := w.hold(ctx)
	if err != nil {
		return 0, err
	}
	defer hold.Release()
	defer func() { _ = w.Runtime().Touch() }() // only the idle time would be off
	return w.mode().supervise(ctx, args, out)
}

// SuperviseIn is Supervise for a folder on this machine. env is further NAME=value entries.
func SuperviseIn(ctx context.Context, dir string, args []string, out io.Writer, env ...string) (int, error) {
	err := runner.Stream(ctx, runner.Command{Name: args[0], Args: args[1:], Dir: dir, Env: gitops.Environ().With("PWD=" + dir).With(env...)}, out, out)
	failure, failed := errors.AsType[*runner.Failure](err)
	switch {
	case failed && failure.Cause == nil:
		return failure.ExitCode, nil
	case failed && failure.Signaled:
		return 0, ErrKilled
	}
	return 0, err
}

func (m hostMode) supervise(ctx context.Context, args []string, out io.Writer) (int, error) {
	port, err := ports.ForHost(ctx, m.Project.Home, m.Runtime())
	if err != nil {
		return 0, err
	}
	return SuperviseIn(ctx, m.Record.Worktree, args, out, "FR_PORT="+strconv.Itoa(port))
}

func (m externalMode) supervise(ctx context.Context, args []string, out io.Writer) (int, error) {
	if err := m.checkExternal(); err != nil {
		return 0, err
	}
	return SuperviseIn(ctx, m.Record.Worktree, args, out)
}

func (m containerMode) supervise(ctx context.Context, args []string, out io.Writer) (int, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	var copying conc.WaitGroup
	var copyErr error
	copying.Go(func() {
		defer output.Close()
		_, copyErr = io.Copy(out, output)
	})
	code, err := m.exec(ctx, Command{Args: args, Dir: ".", Stdout: input, Stderr: input, Supervised: true}, nil)
	_ = input.Close()
	copying.Wait()
	return code, errors.Join(err, copyErr)
}
