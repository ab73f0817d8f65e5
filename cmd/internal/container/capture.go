package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sourcegraph/conc/pool"

	"fr/cmd/internal/container/image"
	"fr/cmd/internal/container/template"
	"fr/cmd/internal/refusal"
	"fr/devc"
)

// This file copies a workspace's containers and volumes into a template.

// errNoPause comes from a rootless engine that has no cgroup of its own.
var errNoPause = errors.New("the engine can't pause the containers")

// CopyFiles puts the worktree's files in a template, and returns their size. No container runs meanwhile.
type CopyFiles func(template.Template) (int64, error)

// Capture begins a template of the containers as they are, running or not. The caller holds the template's lock, and settles it.
func (c Container) Capture(ctx context.Context, t template.Template, copyFiles CopyFiles) (template.Template, error) {
	saved, group, err := c.stateAndGroup(ctx)
	if err != nil {
		return t, err
	} else if _, exists := group.Primary(); !exists || saved.Phase == missing {
		return t, c.noContainer()
	} else if saved.Phase == creating {
		return t,
			refusal.New(refusal.NoContainer, "the setup of %s did not finish", c.Owner.Name()).Then("run `%s`", c.Owner.Remedy(Rebuild))
	}
	if _, err := c.makeUsable(ctx, &saved, group); err != nil {
		return t, err
	}
	c.handOver(ctx)
	if t.Engine, err = c.Project.Engine.Pin(ctx); err != nil {
		return t, err
	}
	return c.capture(ctx, saved, t, copyFiles)
}

func (c Container) capture(ctx context.Context, saved containerState, t template.Template, copyFiles CopyFiles) (template.Template, error) {
	t.Worktree, t.Root, t.ClosedNetwork = c.Worktree.Dir, saved.Root, saved.Network != nil
	group, err := c.Group(ctx)
	if err != nil {
		return t, err
	}
	group = group.WithoutProxy()
	images, volumes, err := c.listForCapture(ctx, saved, group, &t)
	if err != nil {
		return t, err
	}
	if t, err = c.templates().Begin(t); err != nil {
		return t, err
	}
	engine := c.Project.Engine
	steps := make([]func() error, len(images))
	for i, capture := range images {
		if steps[i], err = engine.PlanCapture(ctx, capture); err != nil {
			return t, err
		}
	}
	resume, err := c.gate().Pause(ctx, engine, group.ids(devc.Running)...)
	if err != nil {
		return t, fmt.Errorf("%w: %w", errNoPause, err)
	}
	var size atomic.Int64
	copying := pool.New().WithErrors().WithFirstError()
	measured := func(step func() (int64, error)) {
		copying.Go(func() error {
			bytes, err := step()
			size.Add(bytes)
			return err
		})
	}
	measured(func() (int64, error) { return copyFiles(t) })
	measured(func() (int64, error) { return engine.CopyVolumes(ctx, images[0].Original, volumes) })
	if saved.PrivateGit {
		copying.Go(func() error { return c.GitDir().SaveSetup(ctx, t.PrivateGit()) })
	}
	for _, step := range steps {
		copying.Go(step)
	}
	err = copying.Wait()
	if resume(); err != nil {
		return t, err
	}
	if t.Bytes = size.Load(); t.Use == template.Warm {
		written, _ := engine.WrittenBytes(ctx, group.ids()...) // the size is only for show
		for bytes := range maps.Values(written) {
			t.Bytes += bytes
		}
	}
	return t, nil
}

// listForCapture names the template's images and volumes. It returns how to make the images, the primary container's first, and maps
// each new volume to its original.
func (c Container) listForCapture(
	ctx context.Context, saved containerState, group Group, t *template.Template,
) (images []devc.Capture, volumes map[string]string, _ error) {
	secrets, err := saved.secrets()
	if err != nil {
		return nil, nil, err
	}
	holdsSecret := func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return slices.Contains(saved.ContainerSecrets, name) ||
			slices.ContainsFunc(secrets.Masks(), func(secret string) bool { return strings.Contains(value, secret) })
	}
	main, _ := group.Primary()
	group = slices.Insert(slices.DeleteFunc(slices.Clone(group), func(m devc.Container) bool { return m.ID == main.ID }), 0, main)
	t.Images, t.StopSignals, volumes = map[string]string{}, map[string]string{}, map[string]string{}
	for i, member := range group {
		service := serviceOf(member)
		if member.ID == main.ID {
			service = ""
		} else if _, isReplica := t.Images[service]; isReplica {
			continue
		}
		details, err := c.Project.Engine.MakingOf(ctx, member.ID)
		if err != nil {
			return nil, nil, err
		}
		original, err := c.firstImage(ctx, details.Image, details.Config.Image)
		if err != nil || original == "" {
			return nil, nil, cmp.Or(err, fmt.Errorf("the image of %s is gone; `%s` makes it anew", member.Name, c.Owner.Remedy(Rebuild)))
		}
		t.Images[service] = c.Project.Engine.LocalName(fmt.Sprint(t.Prefix(), ":", i))
		t.StopSignals[service] = details.Config.StopSignal
		images = append(images, devc.Capture{
			Container: details, Original: original, Name: t.Images[service], Labels: image.TemplateLabels(c.Project.Home),
			Flat: slices.ContainsFunc(details.Config.Env, holdsSecret),
		})
		if err := c.listVolumes(ctx, details.Volumes(), service, t, volumes); err != nil {
			return nil, nil, err
		}
	}
	return images, volumes, nil
}

// listVolumes adds those of a container that belong to the workspace alone.
func (c Container) listVolumes(ctx context.Context, mounted []devc.MountedVolume, service string, t *template.Template,
	found map[string]string) error {
	var names []string
	for _, volume := range mounted {
		isOwn := c.volumePattern(volume.Name) != "" || (volume.IsAnonymous() && service == "")
		if isOwn && !slices.Contains(slices.Collect(maps.Values(found)), volume.Name) {
			names = append(names, volume.Name)
		}
	}
	names, err := c.Project.Engine.PlainVolumes(ctx, names...)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		target := mounted[slices.IndexFunc(mounted, func(volume devc.MountedVolume) bool { return volume.Name == name })].Destination
		copied := fmt.Sprint(t.Prefix(), "_", len(found))
		found[copied] = name
		t.Volumes = append(t.Volumes,
			template.Volume{Name: copied, Pattern: c.volumePattern(name), Service: service, Target: path.Clean(target)})
	}
	return err
}
