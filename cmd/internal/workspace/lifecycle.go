package workspace

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/container"
	"fr/state"
)

// Outcome is the result of restarting, stopping or rebuilding a workspace's container.
type Outcome string

// The outcomes. Their values are shown to the user.
const (
	Restarted      Outcome = "restarted"
	Stopped        Outcome = "stopped"
	AlreadyStopped Outcome = "already stopped"
	Rebuilt        Outcome = "rebuilt"
	NoContainer    Outcome = "has no container"
	InUse          Outcome = "in use"
)

// Restart stops and starts the container. With force it is killed instead of asked to stop.
func (w Workspace) Restart(ctx context.Context, force bool) (Outcome, error) {
	return w.locked(ctx, func(w Workspace) (Outcome, error) { return w.mode().restart(ctx, force) })
}

// Stop stops the container to free its resources. The next command starts it again.
func (w Workspace) Stop(ctx context.Context) (Outcome, error) {
	return w.locked(ctx, func(w Workspace) (Outcome, error) { return w.mode().stop(ctx) })
}

// StopIdle stops the containers of the workspaces that have been unused for at least idle, and returns their branches.
// It skips the workspaces of other fr homes.
func StopIdle(ctx context.Context, workspaces []Workspace, idle time.Duration) (stopped []string, err error) {
	workspaces = slices.DeleteFunc(slices.Clone(workspaces), func(w Workspace) bool { return !w.hasContainer() || w.CheckOwner() != nil })
	outcomes, err := iter.MapErr(workspaces, func(w *Workspace) (Outcome, error) { return w.stopIfIdle(ctx, idle) })
	for i, outcome := range outcomes {
		if outcome == Stopped {
			stopped = append(stopped, workspaces[i].Record.Branch)
		}
	}
	return stopped, err
}

// stopIfIdle stops the container, unless a command is running in the workspace, or it was used or edited less than idle ago. Ignored
// files don't count, or a server that writes a log would never be stopped.
func (w Workspace) stopIfIdle(ctx context.Context, idle time.Duration) (Outcome, error) {
	return w.locked(ctx, func(w Workspace) (Outcome, error) {
		hold, err := w.Runtime().Exclude()
		if errors.Is(err, state.ErrInUse) {
			return InUse, nil
		} else if err != nil {
			return "", err
		}
		defer hold.Release()
		if time.Since(w.LastUse()) < idle {
			return InUse, nil
		}
		if commands, err := w.Commands(ctx); err != nil || len(commands) > 0 {
			return InUse, err
		}
		edited, _ := w.LastEdit(ctx, false) // a stop loses nothing, so a worktree that git can't read does not prevent it
		if time.Since(edited) < idle {
			return InUse, nil
		}
		return w.mode().stop(ctx)
	})
}

// Rebuild replaces the container with one from the profile as it is now.
func (w Workspace) Rebuild(ctx context.Context, noCache, yes bool) (Outcome, error) {
	return w.locked(ctx, func(w Workspace) (Outcome, error) {
		return w.mode().rebuild(ctx, container.Options{NoCache: noCache, Yes: yes, Retry: w.CommandLine("rebuild")})
	})
}
