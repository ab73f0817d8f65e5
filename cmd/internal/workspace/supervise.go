package workspace

import (
	"context"
	"errors"
	"io"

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
