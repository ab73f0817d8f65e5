package container

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"fr/cmd/internal/config"
	"fr/cmd/internal/container/image"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/devc"
	"fr/gitops"
	"fr/runner"
	"fr/state/safefs"
)

// Ensure leaves the workspace with a running container. It creates one if there is none, or if the last creation did
// not finish.
func (c Container) Ensure(ctx context.Context, options Options) error {
	saved, group, err := c.stateAndGroup(ctx)
	if err != nil {
		return err
	}
	if _, exists := group.Primary(); !exists || saved.Phase == missing || saved.Phase == creating {
		return c.warnIfExited(ctx, group, c.create(ctx, group, options))
	}
	if options.CloseNetwork {
		if err := c.keepClosed(ctx, saved); err != nil {
			return err
		}
	}
	if group, err = c.makeUsable(ctx, &saved, group); err != nil {
		return err
	}
	main, _ := group.Primary()
	current, unread := c.resolveProfile(ctx)
	if err := c.checkStillOpen(ctx, saved, current.Network); err != nil {
		return err
	} else if unread != nil || digestOf(current) != saved.Digest {
		c.Project.Log.Noticef("profile %s has changed since the container was made; `%s` applies it",
			c.Profile, c.Owner.Remedy(Rebuild))
	}
	c.warnIfBaseIsClosed(ctx, saved)
	if main.State == devc.Running && saved.Phase == ready {
		// A stopped service is only reported, because it may have done a one-time task, such as seeding a database.
		for _, member := range group.WithoutProxy() {
			if member.State != devc.Running && !group.isJob(member) {
				c.Project.Log.Noticef("service %s is not running; `%s` starts it",
					member.Labels[devc.ComposeServiceLabel], c.Owner.Remedy(Restart))
			}
		}
		c.handOver(ctx)
		return c.startProxy(ctx, saved, group)
	}
	if saved.Phase == starting { // the start commands did not finish, and they run again only after a stop
		if group, err = c.stopGroup(ctx, &saved, group, false); err != nil {
			return err
		}
	}
	return c.resume(ctx, &saved, group, ui.EveryLine)
}

// makeUsable does what must come before a command can use git in an existing container. It may stop or replace the containers, and returns
// them as they are afterwards.
func (c Container) makeUsable(ctx context.Context, saved *containerState, group Group) (Group, error) {
	if err := c.checkRepoPath(group); err != nil {
		return nil, err
	}
	if len(group) > 0 { // an earlier fr may not have saved the engine
		if err := c.rememberEngine(ctx); err != nil {
			return nil, err
		}
	}
	group, err := c.followMove(ctx, saved, group)
	if err != nil {
		return nil, err
	}
	if saved.PrivateGit && c.GitDir().NeedsRemount() {
		if group, err = c.stopGroup(ctx, saved, group, false); err != nil {
			return nil, err
		}
	}
	return c.migrate(ctx, saved, group)
}

// Rebuild replaces the container with one from the profile as it is now.
func (c Container) Rebuild(ctx context.Context, options Options) error {
	group, err := c.Group(ctx)
	if err != nil {
		return err
	}
	options.refresh, options.Warmth = true, Cold
	return c.warnIfExited(ctx, group, c.create(ctx, group, options))
}

// warnIfExited returns failure, the result of create, unchanged. It prints a hint if the new container's command
// exited, because Docker only says that the container is not running.
func (c Container) warnIfExited(ctx context.Context, old Group, failure error) error {
	if _, failed := errors.AsType[*runner.Failure](failure); !failed {
		return failure
	}
	saved, group, err := c.stateAndGroup(ctx)
	earlier, _ := old.Primary() // create has stopped it, and leaves it if the build fails
	if main, _ := group.Primary(); err == nil && saved.Phase == creating && main.State == devc.Exited && main.ID != earlier.ID {
		c.Project.Log.Warnf("the container has exited, and `%s logs %.12s` may say why; "+
			`it needs a command that keeps running, or "overrideCommand": true`, c.Project.Engine.Program(), main.ID)
	}
	return failure
}

// Restart stops and starts the containers, keeping what is installed in them.
// With force they are killed instead of asked to stop.
func (c Container) Restart(ctx context.Context, force bool) error {
	saved, group, err := c.stateAndGroup(ctx)
	if err != nil {
		return err
	}
	if _, exists := group.Primary(); !exists || saved.Phase == missing {
		return c.noContainer()
	}
	if err := c.checkRepoPath(group); err != nil {
		return err
	}
	if group, err = c.stopGroup(ctx, &saved, group, force); err != nil {
		return err
	}
	if group, err = c.makeUsable(ctx, &saved, group); err != nil {
		return err
	}
	return c.resume(ctx, &saved, group, ui.EveryLine)
}

// Stop stops the containers, and reports whether any was running.
func (c Container) Stop(ctx context.Context) (bool, error) {
	saved, group, err := c.stateAndGroup(ctx)
	if err != nil || len(group.activeIDs()) == 0 {
		return false, err
	}
	_, err = c.stopGroup(ctx, &saved, group, false)
	c.GitDir().SyncOrWarn(ctx)
	c.handOver(ctx)
	return true, err
}

func (c Container) stateAndGroup(ctx context.Context) (containerState, Group, error) {
	saved, err := c.loadState()
	if err != nil {
		return saved, nil, err
	}
	group, err := c.Group(ctx)
	return saved, group, err
}

func (c Container) noContainer() error {
	return refusal.New(refusal.NoContainer, "%s has no container", c.Owner.Name()).
		Then("run `%s`; the worktree is kept", c.Owner.Remedy(Rebuild))
}

// stopGroup stops the containers, or kills them if force is set. It returns a copy of the group in which all have
// exited.
func (c Container) stopGroup(ctx context.Context, saved *containerState, group Group, force bool) (Group, error) {
	if saved.Phase == ready || saved.Phase == starting {
		if err := c.saveState(saved, stopped); err != nil {
			return nil, err
		}
	}
	stop := c.Project.Engine.Stop
	if force {
		stop = c.Project.Engine.Kill
	} else {
		c.runStopHooks(ctx, group)
	}
	if err := c.Project.Engine.Unpause(ctx, group.ids(devc.Paused)...); err != nil {
		return nil, err
	}
	err := stop(ctx, group.activeIDs()...)
	exited := slices.Clone(group)
	for i := range exited {
		exited[i].State = devc.Exited
	}
	return exited, err
}

// ensureRunning resumes the container if necessary, and returns the up-to-date container state. It never creates a
// container.
func (c Container) ensureRunning(ctx context.Context, refreshEnv bool) (containerState, error) {
	saved, group, err := c.stateAndGroup(ctx)
	if err == nil {
		group, err = c.makeUsable(ctx, &saved, group)
	}
	if err != nil {
		return saved, err
	}
	main, exists := group.Primary()
	switch {
	case !exists || saved.Phase == missing:
		return saved, c.noContainer()
	case main.State != devc.Running:
		c.Project.Log.Noticef("resuming the container of %s", c.Owner.Name())
		err = c.resume(ctx, &saved, group, ui.Quiet)
	case saved.Phase == stopped: // someone else started it, or fr was killed while it stopped
		err = c.resume(ctx, &saved, group, ui.Quiet)
	case refreshEnv || saved.ContainerID != main.ID:
		if err = c.probeEnv(ctx, &saved, main.ID); err == nil {
			err = c.saveState(&saved, saved.Phase)
		}
		err = c.resumeIfStopped(ctx, &saved, err, ui.Quiet)
	}
	if err == nil {
		c.warnIfUnfinished(saved)
	}
	return saved, err
}

func (c Container) warnIfUnfinished(saved containerState) {
	if remedy := c.unfinishedSetup(saved); remedy != "" {
		c.Project.Log.Warnf("the container's lifecycle commands did not finish; `%s` runs them again", c.Owner.Remedy(remedy))
	}
}

// resume starts the existing containers, and runs the start commands. It refuses if a mount source has been replaced by
// a link. It begins again, once, if the container stops meanwhile.
func (c Container) resume(ctx context.Context, saved *containerState, group Group, verbosity ui.Verbosity) error {
	return c.resumeIfStopped(ctx, saved, c.resumeOnce(ctx, saved, group, verbosity), verbosity)
}

// resumeIfStopped returns the result of a step, unless the container or its proxy stopped under it: the engine completes a stop even
// for an fr that was killed. It then resumes the container.
func (c Container) resumeIfStopped(ctx context.Context, saved *containerState, result error, verbosity ui.Verbosity) error {
	if !errors.Is(result, devc.ErrNotRunning) && !errors.Is(result, errProxyStopped) {
		return result
	}
	group, err := c.Group(ctx)
	if err != nil {
		return err
	}
	if _, exists := group.Primary(); !exists {
		return c.noContainer()
	}
	c.Project.Log.Noticef("the container of %s stopped as it was starting; starting it again", c.Owner.Name())
	return c.resumeOnce(ctx, saved, group, verbosity)
}

func (c Container) resumeOnce(ctx context.Context, saved *containerState, group Group, verbosity ui.Verbosity) error {
	main, _ := group.Primary()
	if err := c.Project.Engine.Unpause(ctx, group.ids(devc.Paused)...); err != nil || (main.State == devc.Paused && saved.Phase == ready) {
		return err
	}
	if err := cmp.Or(checkBinds(*saved), c.checkStillOpen(ctx, *saved, config.Network{})); err != nil {
		return err
	}
	began := time.Now()
	if err := c.startProxy(ctx, *saved, group); err != nil {
		return err
	}
	// If the creation did not finish, the phase stays at creating, so that the next Ensure replaces the container.
	created := saved.Phase != creating
	if created {
		if err := c.saveState(saved, starting); err != nil {
			return err
		}
	}
	_ = c.GitDir().Sync(ctx) // the sync after the start commands reports a failure
	defer c.GitDir().SyncOrWarn(ctx)
	defer c.handOver(ctx)
	if main.State != devc.Running {
		c.notes().ContainerStarts()
	}
	if err := errors.Join(c.GitDir().Remounted(), c.startGroup(ctx, group.WithoutProxy())); err != nil {
		return err
	}
	if err := c.checkStarted(ctx, *saved); err != nil {
		return err
	}
	if err := c.finishMigration(ctx, saved, main.ID); err != nil {
		return err
	}
	if created {
		if err := c.check(ctx, *saved, main.ID); err != nil { // stop it, or the next command would run in it
			_, stopErr := c.stopGroup(ctx, saved, Group{{ID: main.ID, State: devc.Running}}, true)
			return errors.Join(err, stopErr)
		}
	}
	var failure error
	if created && !saved.NoStartCommands {
		failure = c.runLifecycle(*saved, "running the container's start commands", verbosity, func(l devc.Lifecycle) error {
			return c.blameDenials(ctx, c.explainFailure(c.blameStop(ctx, main.ID, l.Started(ctx, main.ID)), Restart), began)
		})
	}
	if err := c.probeEnv(ctx, saved, main.ID); err != nil {
		return errors.Join(failure, err)
	}
	if failure != nil || !created {
		return errors.Join(failure, c.saveState(saved, saved.Phase))
	}
	return c.saveState(saved, ready)
}

// runLifecycle calls run with the devcontainer CLI set up for the stored configuration, and shows its progress.
func (c Container) runLifecycle(saved containerState, title string, verbosity ui.Verbosity, run func(devc.Lifecycle) error) error {
	values, err := saved.secrets()
	if err != nil {
		return err
	}
	scratch, discard, err := c.scratchDir("lifecycle")
	if err != nil {
		return err
	}
	defer discard()
	progress := c.Project.Log.Progress(title, verbosity, values.Masks())
	err = run(devc.Lifecycle{
		CLI: devc.CLI{
			Engine: c.Project.Engine, Scratch: scratch, Env: gitops.Environ().Without(saved.Withheld...), Log: progress,
			ImageLabels: image.OwnLabels(c.Project.Home, c.Worktree.ID()),
		},
		WorkspaceFolder: c.Worktree.Dir, Config: saved.Config, Override: c.Worktree.Runtime().File(overrideFile),
		ID: c.idLabel(), ComposeProject: c.composeProject(), Secrets: values,
	})
	progress.Finish(err)
	return err
}

// checkBinds refuses to start a container if a mount source no longer resolves to where it did at creation.
func checkBinds(saved containerState) error {
	for _, source := range slices.Sorted(maps.Keys(saved.Binds)) {
		if now := safefs.RealPath(source); now != saved.Binds[source] {
			return plantedLink(source, now)
		}
	}
	return nil
}

// plantedLink is the refusal for a mount source that resolves to an unexpected place, as it does after a container
// replaces it with a link.
func plantedLink(path, target string) error {
	return refusal.New(refusal.PlantedLink, "%s is mounted into the container, but a link redirects it out of the workspace, to %s",
		path, target).
		Then("remove that link, then run the command again")
}
