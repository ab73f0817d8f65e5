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

// Outcome is what became of a workspace's container.
type Outcome string

// The outcomes, in the words that the user reads.
const (
	Restarted      Outcome = "restarted"
	Stopped        Outcome = "stopped"
	AlreadyStopped Outcome = "already stopped"
	Rebuilt        Outcome = "rebuilt"
	NoContainer    Outcome = "has no container"
	Active         Outcome = "in use"
)

// Restart stops and starts the container. With force it is killed instead of asked to stop.
func (w Workspace) Restart(ctx context.Context, force bool) (Outcome, error) {
	return w.locked(ctx, func(w Workspace) (Outcome, error) { return w.mode().restart(ctx, force) })
}

// Stop frees the container's resources until the next command.
func (w Workspace) Stop(ctx context.Context) (Outcome, error) {
	return w.locked(ctx, func(w Workspace) (Outcome, error) { return w.mode().stop(ctx) })
}

// StopIdle stops each of this home's containers that has run no command for that long, and returns their branches.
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

// stopIfIdle is Stop unless a command runs in the workspace, or did within that time.
func (w Workspace) stopIfIdle(ctx context.Context, idle time.Duration) (Outcome, error) {
	return w.locked(ctx, func(w Workspace) (Outcome, error) {
		hold, err := w.Runtime().Exclude()
		if errors.Is(err, state.ErrInUse) {
			return Active, nil
		} else if err != nil {
			return "", err
		}
		defer hold.Release()
		if time.Since(w.LastUse()) < idle {
			return Active, nil
		}
		return w.mode().stop(ctx)
	})
}

// LastUse is when the workspace was last brought up, bound or given a command.
func (w Workspace) LastUse() time.Time {
	times := []time.Time{w.Runtime().LastUse(), w.Record.CreatedAt.Time()}
	for _, bound := range w.Record.Sessions {
		times = append(times, bound.AttachedAt.Time())
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// Rebuild replaces the container with one from the profile as it is now.
func (w Workspace) Rebuild(ctx context.Context, noCache, yes bool) (Outcome, error) {
	return w.locked(ctx, func(w Workspace) (Outcome, error) {
		return w.mode().rebuild(ctx, container.Options{NoCache: noCache, Yes: yes, Retry: w.CommandLine("rebuild")})
	})
}
