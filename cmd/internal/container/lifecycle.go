package container

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"fr/cmd/internal/container/image"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/devc"
	"fr/gitops"
	"fr/runner"
	"fr/state/safefs"
)

// Ensure leaves the workspace with a running container, and makes one if it has none that is whole.
func (c Container) Ensure(ctx context.Context, options Options) error {
	m, group, err := c.look(ctx)
	if err != nil {
		return err
	}
	main, exists := group.Primary()
	if !exists || m.Phase == missing || m.Phase == creating {
		return c.hintIfEnded(ctx, c.create(ctx, group, options))
	}
	if current, err := c.profile(ctx); err != nil || digestOf(current) != m.Digest {
		c.Project.Log.Noticef("profile %s has changed since the container was made; `%s` applies it", c.Profile, c.command("rebuild"))
	}
	if main.State == devc.Running && m.Phase == ready {
		// Not started unasked, since one may be a job that has done its work, such as seeding a database.
		for _, member := range group {
			if member.State != devc.Running && !group.isJob(member) {
				c.Project.Log.Noticef("service %s is not running; `%s` starts it", member.Labels[devc.ComposeServiceLabel], c.command("restart"))
			}
		}
		return nil
	}
	if m.Phase == starting { // its start commands run again only after a stop
		if group, err = c.halt(ctx, &m, group, false); err != nil {
			return err
		}
	}
	return c.resume(ctx, &m, group, ui.Lines)
}

// Rebuild replaces the container with one from the profile as it is now.
func (c Container) Rebuild(ctx context.Context, options Options) error {
	group, err := c.Group(ctx)
	if err != nil {
		return err
	}
	return c.hintIfEnded(ctx, c.create(ctx, group, options))
}

// hintIfEnded passes on the outcome of create. Docker says of a new container
// whose command ended only that it is not running.
func (c Container) hintIfEnded(ctx context.Context, failure error) error {
	if _, failed := errors.AsType[*runner.Failure](failure); !failed {
		return failure
	}
	m, group, err := c.look(ctx)
	if main, _ := group.Primary(); err == nil && m.Phase == creating && main.State == devc.Exited {
		c.Project.Log.Warnf("the container has ended, and `docker logs %.12s` may say why; it needs a command that keeps running, or \"overrideCommand\": true", main.ID)
	}
	return failure
}

// Restart stops and starts the containers, keeping what is installed in them.
// With force they are killed instead of asked to stop.
func (c Container) Restart(ctx context.Context, force bool) error {
	m, group, err := c.look(ctx)
	if err != nil {
		return err
	}
	if _, exists := group.Primary(); !exists || m.Phase == missing {
		return c.absent()
	}
	if group, err = c.halt(ctx, &m, group, force); err != nil {
		return err
	}
	return c.resume(ctx, &m, group, ui.Lines)
}

// Stop stops the containers, and reports whether any was running.
func (c Container) Stop(ctx context.Context) (bool, error) {
	m, group, err := c.look(ctx)
	if err != nil || len(group.ids(devc.Running, devc.Paused, devc.Restarting)) == 0 {
		return false, err
	}
	_, err = c.halt(ctx, &m, group, false)
	return true, err
}

func (c Container) look(ctx context.Context) (containerState, Group, error) {
	m, err := c.loadState()
	if err != nil {
		return m, nil, err
	}
	group, err := c.Group(ctx)
	return m, group, err
}

func (c Container) absent() error {
	return refusal.New(refusal.NoContainer, "the workspace of %s has no container", c.Branch).
		Then("run `%s`; the worktree is kept", c.command("rebuild"))
}

// halt returns the group as it is afterwards.
func (c Container) halt(ctx context.Context, m *containerState, group Group, force bool) (Group, error) {
	if m.Phase == ready || m.Phase == starting {
		if err := c.saveState(m, stopped); err != nil {
			return nil, err
		}
	}
	stop := c.Project.Engine.Stop
	if force {
		stop = c.Project.Engine.Kill
	}
	if err := c.Project.Engine.Unpause(ctx, group.ids(devc.Paused)...); err != nil {
		return nil, err
	}
	err := stop(ctx, group.ids(devc.Running, devc.Paused, devc.Restarting)...)
	halted := slices.Clone(group)
	for i := range halted {
		halted[i].State = devc.Exited
	}
	return halted, err
}

// wake readies the container for a command.
func (c Container) wake(ctx context.Context, refreshEnv bool) (containerState, error) {
	m, group, err := c.look(ctx)
	if err != nil {
		return m, err
	}
	main, exists := group.Primary()
	switch {
	case !exists || m.Phase == missing:
		return m, c.absent()
	case main.State != devc.Running:
		c.Project.Log.Noticef("resuming the container of %s", c.Branch)
		err = c.resume(ctx, &m, group, ui.Quiet)
	case m.Phase == stopped: // someone else started it, or fr was killed while it stopped
		err = c.resume(ctx, &m, group, ui.Quiet)
	case refreshEnv || m.ContainerID != main.ID:
		err = errors.Join(c.probe(ctx, &m, main.ID), c.saveState(&m, m.Phase))
	}
	if remedy := map[phase]string{creating: "rebuild", starting: "restart"}[m.Phase]; err == nil && remedy != "" {
		c.Project.Log.Warnf("the container's lifecycle commands did not finish; `%s` runs them again", c.command(remedy))
	}
	return m, err
}

// resume starts the containers as they were made, and runs the start commands.
func (c Container) resume(ctx context.Context, m *containerState, group Group, volume ui.Verbosity) error {
	main, _ := group.Primary()
	if err := c.Project.Engine.Unpause(ctx, group.ids(devc.Paused)...); err != nil || (main.State == devc.Paused && m.Phase == ready) {
		return err
	}
	for _, source := range slices.Sorted(maps.Keys(m.Binds)) {
		if now := safefs.RealPath(source); now != m.Binds[source] {
			return plantedLink(source, now)
		}
	}
	whole := m.Phase != creating
	if whole {
		if err := c.saveState(m, starting); err != nil {
			return err
		}
	}
	if !m.PlainGit {
		if err := c.GitDir().Refresh(ctx); err != nil {
			return err
		}
	}
	if err := start(ctx, c.Project.Engine, group); err != nil {
		return err
	}
	var failure error
	if whole && !m.NoStartCommands {
		failure = c.lifecycle(*m, "running the container's start commands", volume, func(l devc.Lifecycle) error { return l.Started(ctx, main.ID) })
	}
	if err := c.probe(ctx, m, main.ID); err != nil {
		return errors.Join(failure, err)
	}
	if failure != nil || !whole {
		return errors.Join(failure, c.saveState(m, m.Phase))
	}
	return c.saveState(m, ready)
}

// lifecycle runs the devcontainer CLI on the frozen configuration, and shows its progress.
func (c Container) lifecycle(m containerState, title string, volume ui.Verbosity, run func(devc.Lifecycle) error) error {
	values, err := m.secrets()
	if err != nil {
		return err
	}
	scratch, discard, err := c.scratch("lifecycle")
	if err != nil {
		return err
	}
	defer discard()
	progress := c.Project.Log.Progress(title, volume, values.Masks())
	err = run(devc.Lifecycle{
		CLI:             c.cli(scratch, progress),
		WorkspaceFolder: c.Worktree.Dir, Config: m.Config, Override: c.Worktree.Runtime().File(overrideFile),
		ID: c.id(), ComposeProject: c.composeProject(), Secrets: values,
	})
	progress.Finish(err)
	return err
}

func (c Container) cli(scratch string, log io.Writer) devc.CLI {
	return devc.CLI{Engine: c.Project.Engine, Scratch: scratch, ImageLabels: image.OwnLabels(c.Project.Home, c.Worktree.ID()), Env: gitops.Environ(), Log: log}
}

func plantedLink(path, target string) error {
	return refusal.New(refusal.Tampered, "%s is mounted into the container, and now leads out of the workspace, to %s", path, target).
		Then("remove that link, then run the command again")
}
