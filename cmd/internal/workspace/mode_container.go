package workspace

import (
	"context"
	"errors"

	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/runner"
	"fr/state"
)

// containerMode runs commands in the profile's devcontainer.
type containerMode struct{ Workspace }

func (m containerMode) provision(ctx context.Context, options container.Options) error {
	return m.explain(m.Container().Ensure(ctx, options))
}

func (m containerMode) exec(ctx context.Context, command Command, _ *state.Hold) (int, error) {
	return m.Container().Exec(ctx, command, func() (func(), error) {
		lock, err := Lock(ctx, m.Project, m.Record.Branch)
		if err != nil {
			return nil, err
		}
		return lock.Release, nil
	})
}

func (m containerMode) restart(ctx context.Context, force bool) (Outcome, error) {
	if err := errors.Join(m.Whole(), m.Runtime().Touch()); err != nil {
		return "", err
	}
	return Restarted, m.explain(m.Container().Restart(ctx, force))
}

func (m containerMode) stop(ctx context.Context) (Outcome, error) {
	switch wasRunning, err := m.Container().Stop(ctx); {
	case err != nil:
		return "", err
	case wasRunning:
		return Stopped, nil
	}
	return AlreadyStopped, nil
}

func (m containerMode) rebuild(ctx context.Context, options container.Options) (Outcome, error) {
	if err := errors.Join(m.Whole(), m.Runtime().Touch()); err != nil {
		return "", err
	}
	return Rebuilt, m.explain(m.Container().Rebuild(ctx, options))
}

// explain adds the way on to a tool's failure.
func (m containerMode) explain(err error) error {
	_, refused := errors.AsType[*refusal.Error](err)
	if _, failed := errors.AsType[*runner.Failure](err); refused || !failed {
		return err
	}
	return refusal.New(refusal.ToolFailed, "the container of %s did not come up; its worktree is kept at %s", m.Record.Branch, m.Record.Worktree).
		Because(err).Then("mend the cause, then run `%s`; or give up with `%s`", m.Command("rebuild"), m.Command("down"))
}
