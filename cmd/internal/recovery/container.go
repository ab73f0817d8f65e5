package recovery

import (
	"context"
	"errors"

	"fr/cmd/internal/container"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree/rescue"
	"fr/runner"
	"fr/state/safefs"
)

// chooseProfile resolves the requested profile, if any, for the checkout in dir, and checks that the engine is
// available. It creates nothing.
func chooseProfile(ctx context.Context, p *repo.Project, dir, requested string) (string, error) {
	if requested == "" {
		return "", nil
	}
	base, err := p.Base(ctx)
	if err != nil {
		return "", err
	}
	found, err := profile.Resolve(ctx, profile.InFolder(dir), profile.InFolder(base), requested)
	if err != nil {
		return "", err
	}
	return found.Name, container.Available(ctx, p.Operator)
}

func (r *recovery) container() container.Container {
	return container.Container{Project: r.Project, Worktree: r.managedWorktree(), Profile: r.Profile, Owner: containerOwner{r}}.OnOwnEngine()
}

// containerOwner presents a recovery in its container's messages.
type containerOwner struct{ *recovery }

func (o containerOwner) Name() string { return "recovery " + o.ID }

// Remedy offers a new run for a restart or a rebuild, because a recovery keeps one container for its whole life.
func (o containerOwner) Remedy(action container.Action) string {
	if action == container.Down {
		return "fr recovery discard " + o.ID
	}
	return runner.Join("fr", "recovery", "run", "--profile", o.Profile, "--", "COMMAND")
}

func (r *recovery) prepareInContainer(ctx context.Context, request Request, subfolder string, env []string) (launcher, error) {
	// Record the profile before a container can write the worktree, so that later commands harden the checkout.
	if err := r.save(); err != nil {
		return nil, err
	}
	retry := []string{"fr", "recovery", "run", "--profile", r.Profile}
	if request.Resume {
		retry = append(retry, "--id", r.ID)
	}
	ctr := r.container()
	if err := ctr.Ensure(ctx, container.Options{Yes: request.Yes, Retry: runner.Join(retry...)}); err != nil {
		if refused, ok := errors.AsType[*refusal.Error](err); ok && refused.Code == refusal.Unapproved {
			refused.Next += " -- " + runner.Join(request.Command...)
		}
		return nil, err
	}
	command := container.Command{
		Args: request.Command, Dir: subfolder, Env: env, Stdin: request.Stdin, Stdout: request.Stdout, Stderr: request.Stderr,
	}
	// The run lock already keeps every other fr command away from the container.
	alreadyLocked := func() (func(), error) { return func() {}, nil }
	return func(ctx context.Context) (int, error) { return ctr.Exec(ctx, command, alreadyLocked) }, nil
}

// stopContainer ends the processes that the command left running, and makes the operator the owner of its files. A
// failure is only a warning.
func (r *recovery) stopContainer(ctx context.Context) {
	if err := r.freezeContainer(ctx); err != nil {
		r.Log.Warnf("the container of recovery %s may still be running: %v", r.ID, err)
	}
}

func (r *recovery) freezeContainer(ctx context.Context) error {
	if r.Profile == "" {
		return nil
	}
	defer r.container().GitDir().SyncOrWarn(ctx) // for what the processes that were left running did
	return r.container().Freeze(ctx)
}

// containerWork returns what only the container's git folder holds. That folder is about to be removed.
func (r *recovery) containerWork(ctx context.Context) (rescue.Private, error) {
	if r.Profile == "" {
		return rescue.Private{}, nil
	}
	folder := r.container().GitDir()
	defer folder.Report()
	return folder.Collect(ctx, true)
}

func (r *recovery) removeContainer(ctx context.Context) error {
	ctr := r.container()
	runtime := ctr.Worktree.Runtime()
	if made, err := safefs.Exists(string(runtime)); !made {
		return err
	}
	if err := r.freezeContainer(ctx); err != nil {
		return err
	}
	if err := ctr.Remove(ctx); err != nil {
		return err
	}
	if err := ctr.GitDir().Release(ctx); err != nil {
		return err
	}
	return safefs.RemoveTree(string(runtime))
}
