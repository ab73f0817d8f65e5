package workspace

import (
	"context"

	"fr/cmd/internal/container"
	"fr/runner"
)

// SetupFailure is a step in making a workspace usable that did not succeed.
type SetupFailure struct {
	Reason string `json:"reason"`
	// Retry is the command that repeats the step.
	Retry string `json:"retry"`
}

// Setup says whether a workspace is set up as its profile asks.
type Setup struct {
	// Failure is nil if nothing failed, or if a command is still at work on it.
	Failure *SetupFailure
	// StaleProfile means that the profile has changed since the container was made.
	StaleProfile bool
}

// Setup reads what `up` and `prepare` left behind. It does not call the engine.
func (w Workspace) Setup(ctx context.Context) (setup Setup, err error) {
	if w.Record.Pending {
		lock, err := w.Project.Store.TryLockWorkspace(w.Record.Branch)
		if lock != nil {
			lock.Release()
			setup.Failure = &SetupFailure{Reason: "the worktree is not finished", Retry: w.CommandLine("up")}
		}
		return setup, err
	}
	if w.CheckReady() != nil {
		return setup, nil //nolint:nilerr // `up` sets up a missing worktree anew
	}
	if w.hasContainer() {
		if err := w.CheckOwner(); err != nil {
			return setup, err
		}
		condition, err := w.container().Condition(ctx)
		if err != nil {
			return setup, err
		}
		setup.StaleProfile = condition.StaleProfile
		if condition.SetupFailed {
			reason := "the container's creation did not finish"
			if condition.Remedy == container.Restart {
				reason = "the container's start commands did not finish"
			}
			setup.Failure = &SetupFailure{Reason: reason, Retry: containerOwner{w}.Remedy(condition.Remedy)}
			return setup, nil
		}
	}
	if command := w.Evidence().FailedSetup(); command != "" {
		setup.Failure = &SetupFailure{Reason: "`" + command + "` failed", Retry: runner.Join("fr", "prepare", "-b", w.Record.Branch)}
	}
	return setup, nil
}
