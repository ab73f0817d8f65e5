package container

import (
	"context"
	"errors"
	"fmt"

	"fr/cmd/internal/refusal"
	"fr/devc"
	"fr/runner"
)

// explainFailure words an error of the devcontainer CLI in the profile's terms. The output that goes with it has been shown already.
// again is the action that repeats the step.
func (c Container) explainFailure(err error, again Action) error {
	failure, ok := errors.AsType[*runner.Failure](err)
	if !ok || failure.Cause != nil || failure.Signaled { // then the CLI has shown no cause
		return err
	}
	if command, ok := errors.AsType[*devc.CommandError](err); ok {
		next := "fix the cause that it printed above, then run `" + c.Owner.Remedy(again) + "`"
		if again != Rebuild {
			next += "; after a change to the command itself, run `" + c.Owner.Remedy(Rebuild) + "`"
		}
		refused := refusal.New(refusal.ToolFailed, "%s of profile %s exited with %d", command.Subject(), c.Profile, command.ExitCode)
		refused.Because(err).Output = ""
		return refused.Then("%s", next)
	}
	refused := refusal.New(refusal.ToolFailed, "the devcontainer CLI could not set up the container of %s", c.Owner.Name())
	refused.Because(err).Output = failure.Output
	return refused.Then("fix the cause shown above, then run `%s`; --verbose shows the CLI's whole log", c.Owner.Remedy(again))
}

func (c Container) hasStopped(ctx context.Context, id string) bool {
	details, err := c.Project.Engine.Inspect(ctx, id)
	return err == nil && !details.State.Running
}

// ExplainIfStopped replaces the failure of a step that prepares a command, if another fr has stopped or paused the container meanwhile.
func (c Container) ExplainIfStopped(ctx context.Context, failure error) error {
	saved, err := c.loadState()
	if err == nil && ctx.Err() == nil && (devc.SaysNotRunning(failure.Error()) || saved.Phase != ready || c.isStopping(ctx, saved)) {
		return c.stoppedAtStart()
	}
	return failure
}

// blameStop adds ErrNotRunning to the failure of a step in a container, if the container has stopped.
func (c Container) blameStop(ctx context.Context, id string, failure error) error {
	if failure != nil && !c.IsPod && c.hasStopped(ctx, id) {
		return fmt.Errorf("%w: %w", devc.ErrNotRunning, failure)
	}
	return failure
}
