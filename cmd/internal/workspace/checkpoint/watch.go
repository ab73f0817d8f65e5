package checkpoint

import (
	"context"
	"time"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/state"
)

// Interval is the time between two checkpoints while an agent runs.
const Interval = 30 * time.Second

// Watch takes a checkpoint for an agent that is about to start, and then one in each interval in which the workspace has changed. The agent
// has the terminal meanwhile, so it is stop that reports a failure.
func Watch(ctx context.Context, w workspace.Workspace, agent string, interval time.Duration) (stop func()) {
	failure := Of(w).TakeIfChanged(ctx, Turn, agent+" started")
	// A Ctrl-C that the agent survives must not end this.
	ctx, cancel := context.WithCancel(state.WithWaitNotice(context.WithoutCancel(ctx), func(string) {}))
	var watcher conc.WaitGroup
	watcher.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(interval):
				if err := Of(current(w)).TakeIfChanged(ctx, Timer, ""); err != nil && ctx.Err() == nil {
					failure = err
				}
			}
		}
	})
	return func() {
		cancel()
		if watcher.Wait(); failure != nil && w.CheckReady() == nil {
			w.Project.Log.Warnf("a checkpoint could not be taken while %s ran: %s", agent, ui.OneLine(failure))
		}
	}
}

// current reads a workspace's record again, since its branch may have been renamed.
func current(w workspace.Workspace) workspace.Workspace {
	branch := w.Record.Branch
	if locator, err := w.Runtime().Locator(); err == nil {
		branch = locator.Branch
	}
	if found, err := workspace.ForBranch(w.Project, branch); err == nil && found.Record.Worktree == w.Record.Worktree {
		return found
	}
	return w
}
