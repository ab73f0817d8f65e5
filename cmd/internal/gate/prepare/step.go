package prepare

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
)

// killSignals mean that something else stopped a command, so it has no result. Any other signal is a crash, which is a
// result.
var killSignals = []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGKILL, syscall.SIGTERM}

// runLogged runs a command with its output in a log file. It returns the exit code, or nil if the command was killed or
// timed out.
func (p preparation) runLogged(ctx context.Context, title string, c command, logName string) (*int, error) {
	var masks []string
	if w := p.checkout.Workspace; w != nil {
		var err error
		if masks, err = w.SecretsToMask(); err != nil {
			return nil, err
		}
	}
	log, err := p.folder.create(logName)
	if err != nil {
		return nil, fmt.Errorf("create the log of the %s: %w", title, err)
	}
	if limit := p.request.Timeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("it ran past the --timeout of %s", limit))
		defer cancel()
	}
	heading := title + ": " + c.text
	if c.file != "" {
		heading += " (from " + c.file + ")"
	}
	progress := p.log.Progress(heading, ui.Quiet, masks)
	progress.Copy = log
	code, err := p.supervise(ctx, c, progress)
	logErr := errors.Join(progress.Flush(), log.Close())

	var unfinished error
	switch {
	case err != nil && ctx.Err() != nil:
		unfinished = context.Cause(ctx)
	// A shell, and so a container, reports a killed child as 128 plus the signal.
	case errors.Is(err, workspace.ErrKilled), err == nil && slices.Contains(killSignals, syscall.Signal(code-128)):
		unfinished = workspace.ErrKilled
	case err != nil:
		progress.Finish(err)
		return nil, err
	case code != 0:
		progress.Finish(fmt.Errorf("exit status %d", code))
		return &code, logErr
	default:
		progress.Finish(nil)
		return &code, logErr
	}
	progress.Finish(unfinished)
	p.log.Errorf("the %s did not finish: %v", title, unfinished)
	return nil, logErr
}

func (p preparation) supervise(ctx context.Context, c command, out io.Writer) (int, error) {
	args := []string{"/bin/sh", "-c", c.text}
	if w := p.checkout.Workspace; w != nil {
		return w.Supervise(ctx, args, out)
	}
	return workspace.SuperviseIn(ctx, p.checkout.Git.Dir, args, out)
}
