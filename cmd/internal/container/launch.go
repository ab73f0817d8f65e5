package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/profile/secrets"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/devc"
)

// launch has the devcontainer CLI create and start the container, and then saves the container state. The lifecycle commands run only
// once the container has passed its check.
func (p *plan) launch(ctx context.Context, options Options) error {
	containerSecrets, err := secrets.Load(p.containerEnvFiles...)
	if err != nil {
		return err
	}
	p.state.ContainerSecrets = slices.Sorted(maps.Keys(containerSecrets))
	var id string
	began := time.Now()
	made, awaitFiles := p.fillLate(ctx)
	err = p.runLifecycle(p.state, "creating the container from profile "+p.profile.Name, ui.EveryLine, func(l devc.Lifecycle) (err error) {
		l.ContainerSecrets, l.NoCommands, l.Made = containerSecrets, true, made
		l.Only = devc.Label{Key: roleKey, Value: string(primary)} // it would take the proxy for the container
		id, err = l.Create(ctx)
		return p.explainFailure(err, Rebuild)
	})
	defer p.GitDir().SyncOrWarn(ctx) // for what the lifecycle commands did
	if err == nil {
		err = p.checkStarted(ctx, p.state)
	}
	if err == nil && p.from != nil {
		err = p.adopt(ctx, id)
	}
	// The login shell may read the template's files, as it does to activate a virtual environment.
	if err == nil && p.noCommands && (p.from == nil || !p.began.LacksFiles) {
		err = p.checkAndProbe(ctx, &p.state, id)
	} else if err == nil {
		err = p.runCommands(ctx, id, options, awaitFiles)
	}
	err = cmp.Or(err, awaitFiles())
	if refusal.Is(err, refusal.BadMounts) { // no command may run in it
		err = errors.Join(err, p.Project.Engine.RemoveContainers(ctx, id))
	}
	if err != nil {
		return errors.Join(p.blameDenials(ctx, err, began), p.saveState(&p.state, creating))
	}
	// In this order, a kill between the two can't make the next start run the create commands on a copy.
	if err := p.saveState(&p.state, ready); err != nil {
		return err
	}
	return p.finishOrigin()
}

func (p *plan) runCommands(ctx context.Context, id string, options Options, awaitFiles func() error) error {
	if err := cmp.Or(p.check(ctx, p.state, id), awaitFiles()); err != nil {
		return err
	}
	run := func(kind string, step func(devc.Lifecycle, context.Context, string) error) error {
		return p.runLifecycle(p.state, "running the container's "+kind+" commands", ui.EveryLine, func(l devc.Lifecycle) error {
			return p.explainFailure(step(l, ctx, id), Rebuild)
		})
	}
	var err error
	switch {
	case p.noCommands:
	case p.keeping != nil:
		if err = run("create", devc.Lifecycle.UpToWaitFor); err == nil {
			err = p.keep(ctx, options)
		}
		if options.Warmth.isForTemplate() {
			return err
		} else if err == nil && !p.state.NoStartCommands {
			err = run("start", devc.Lifecycle.Started)
		}
	case p.from != nil:
		err = run("start", devc.Lifecycle.Started)
	default:
		err = run("lifecycle", devc.Lifecycle.Started)
	}
	if err != nil {
		return err
	}
	if err := p.probeEnv(ctx, &p.state, id); err != nil {
		return fmt.Errorf("read the container's user and environment: %w", err)
	}
	return nil
}

// checkAndProbe does both at once, for a container in which no lifecycle command comes between them.
func (c Container) checkAndProbe(ctx context.Context, saved *containerState, id string) error {
	var checking conc.WaitGroup
	var checkErr error
	before := *saved
	checking.Go(func() { checkErr = c.check(ctx, before, id) })
	err := c.probeEnv(ctx, saved, id)
	checking.Wait()
	if err != nil {
		return fmt.Errorf("read the container's user and environment: %w", err)
	}
	return checkErr
}
