package workspace

import (
	"context"
	"errors"
	"io"

	"fr/runner"
)

// ErrKilled means that a signal ended a supervised command, so it has no exit code.
var ErrKilled = errors.New("it was killed")

// Supervise runs a command at the root of the worktree, without input, and returns its exit code. Its stdout and stderr
// both go to out. When ctx ends, the command and its children are killed.
func (w Workspace) Supervise(ctx context.Context, args []string, out io.Writer) (int, error) {
	hold, err := w.acquireHold(ctx)
	if err != nil {
		return 0, err
	}
	defer hold.Release()
	defer func() { _ = w.Runtime().Touch() }() // a failure only makes the workspace look idle for longer
	return w.mode().supervise(ctx, args, out)
}

// SuperviseIn is like Supervise, but runs the command directly in dir. env holds extra NAME=value entries.
func SuperviseIn(ctx context.Context, dir string, args []string, out io.Writer, env ...string) (int, error) {
	err := runner.Stream(ctx, localCommand(dir, args, env), out, out)
	failure, failed := errors.AsType[*runner.Failure](err)
	switch {
	case failed && failure.Cause == nil:
		return failure.ExitCode, nil
	case failed && failure.Signaled:
		return 0, ErrKilled
	}
	return 0, err
}
