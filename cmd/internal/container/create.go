package container

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/config"
	"fr/cmd/internal/container/approval"
	"fr/cmd/internal/container/image"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/profile/secrets"
	"fr/cmd/internal/ui"
	"fr/devc"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// Options is how to make a container.
type Options struct {
	// NoCache builds its images from nothing.
	NoCache bool
	// Yes approves a profile that reaches the host in new ways.
	Yes bool
	// Offline forbids asking origin which version of the profile is approved.
	Offline bool
	// Retry is the command that a refusal tells the operator to run with --yes.
	Retry string
}

func (c Container) profile(ctx context.Context) (profile.Profile, error) {
	base, err := c.Project.Base(ctx)
	if err != nil {
		return profile.Profile{}, err
	}
	return profile.Resolve(ctx, profile.InFolder(c.Worktree.Dir), profile.InFolder(base), c.Profile)
}

func digestOf(p profile.Profile) string {
	text, _ := json.Marshal(p.Config.Members) // they were JSON a moment ago
	return state.Digest(string(text))
}

// create replaces old, which may be empty. Up to the point where the new image
// is ready, a failure leaves old to be resumed.
func (c Container) create(ctx context.Context, old Group, options Options) error {
	approval := approval.Approval{Project: c.Project, Profile: c.Profile, Yes: options.Yes, Offline: options.Offline, Retry: options.Retry}
	p, err := c.newPlan(ctx, approval)
	if err != nil {
		return err
	}
	if len(old.ids(devc.Running, devc.Paused, devc.Restarting)) > 0 {
		m, err := c.loadState()
		if err == nil {
			_, err = c.halt(ctx, &m, old, false)
		}
		// While it ran, the container could still change what was just approved.
		if approval.Yes = false; err == nil {
			p, err = c.newPlan(ctx, approval)
		}
		if err != nil {
			return err
		}
	}
	var discard func()
	if p.scratch, discard, err = c.scratch("create"); err != nil {
		return err
	}
	defer discard()
	approval.Yes = options.Yes
	if err := p.prepare(ctx, approval, options.NoCache); err != nil {
		return err
	}
	if err := errors.Join(c.saveState(&p.state, creating), p.freeze()); err != nil {
		return err
	}
	if err := c.Project.Engine.RemoveContainers(ctx, old.ids()...); err != nil {
		return err
	}
	return p.launch(ctx)
}

// newPlan reads the profile, and has it approved.
func (c Container) newPlan(ctx context.Context, consent approval.Approval) (*plan, error) {
	found, err := c.profile(ctx)
	if err != nil {
		return nil, err
	}
	operator, err := config.LoadSettings(c.Project.Home)
	if err != nil {
		return nil, err
	}
	root, err := c.Project.Root(ctx)
	if err != nil {
		return nil, err
	}
	p := &plan{Container: c, profile: found, access: operator.For(root), reach: approval.Survey(ctx, found), override: maps.Clone(found.Config.Members)}
	p.state = containerState{
		Config: found.Path(filepath.Base(found.File)), Digest: digestOf(found), Remote: found.Config.Remote,
		PlainGit: p.access.GitMount == config.PlainMount, Binds: map[string]string{},
	}
	p.exposure.Variables = p.reach.Variables
	if _, err := p.host().Check(p.exposure); err != nil {
		return nil, err
	}
	return p, consent.Settings(ctx, p.reach)
}

// prepare does all that can fail without touching the old container.
func (p *plan) prepare(ctx context.Context, approval approval.Approval, noCache bool) error {
	if p.profile.FromBase {
		p.Project.Log.Noticef("the branch lacks profile %s, so the base checkout's is used", p.profile.Name)
	}
	p.place()
	if err := p.provideSecrets(ctx); err != nil {
		return err
	}
	if err := p.mountGit(ctx); err != nil {
		return err
	}
	if err := p.initialize(ctx, approval); err != nil {
		return err
	}
	format, err := p.chooseFormat(ctx)
	if err != nil {
		return err
	}
	all, err := p.specify(format)
	if err != nil {
		return err
	}
	if _, err := p.host().Check(p.exposure); err != nil {
		return err
	}
	values, err := p.state.secrets()
	if err != nil {
		return err
	}
	builder := &image.Builder{
		Store: p.images(), WorkspaceID: p.Worktree.ID(), Log: p.Project.Log,
		Scratch: p.scratch, Env: gitops.Environ(), NoCache: noCache, Masks: values.Masks(),
	}
	name, err := format.build(ctx, builder)
	if err != nil {
		return err
	}
	if err := p.vetImage(ctx, builder, name, approval); err != nil {
		return err
	}
	p.state.Image, p.state.SharedImages = name, builder.Used
	leases, err := p.lease(ctx)
	if err != nil {
		return err
	}
	all.publish(leases)
	return format.render(all, name)
}

// vetImage holds what the image and its features ask for to the same rules as the profile.
func (p *plan) vetImage(ctx context.Context, builder *image.Builder, name string, consent approval.Approval) error {
	details, err := builder.Present(ctx, name, p.pullOptions...)
	if err != nil {
		return err
	}
	metadata, err := details.Metadata()
	if err != nil {
		return err
	}
	layers := append(slices.Clip(metadata), p.override)
	p.noCommands, p.state.NoStartCommands = !devc.HasCommands(layers), !devc.HasStartCommands(layers)
	for _, layer := range append(metadata, p.override.Only("privileged")) {
		p.exposure.Privileged = p.exposure.Privileged || devc.Get[bool](layer, "privileged")
		for _, mount := range devc.Get[[]profile.Mount](layer, "mounts") {
			if expanded := devc.Mount(p.vars.ExpandAll(mount.Mount)); expanded.IsBind() {
				err = cmp.Or(err, p.expose(expanded.Source()))
			}
		}
	}
	reach := approval.OfImage(metadata)
	p.exposure.Variables = append(p.exposure.Variables, reach.Variables...)
	warnings, refused := p.host().Check(p.exposure)
	if err = cmp.Or(err, refused); err != nil {
		return err
	}
	for _, warning := range warnings {
		p.Project.Log.Warnf("%s", warning)
	}
	return consent.Image(ctx, p.reach, reach)
}

// freeze stores the configuration that this container will always be started with.
func (p *plan) freeze() error {
	p.override.Delete("initializeCommand", "appPort", "forwardPorts")
	devc.Set(p.override, "workspaceFolder", p.state.Folder)
	text, err := json.MarshalIndent(p.override, "", "  ")
	return errors.Join(err, safefs.WriteFile(p.Worktree.Runtime().File(overrideFile), text, 0o600))
}

func (p *plan) launch(ctx context.Context) error {
	baked, err := secrets.Load(p.bakedFiles...)
	if err != nil {
		return err
	}
	p.state.Baked = slices.Sorted(maps.Keys(baked))
	var id string
	err = p.lifecycle(p.state, "creating the container from profile "+p.profile.Name, ui.Lines, func(l devc.Lifecycle) (err error) {
		l.ContainerSecrets, l.NoCommands = baked, p.noCommands
		id, err = l.Create(ctx)
		return err
	})
	if err != nil {
		return errors.Join(err, p.saveState(&p.state, creating))
	}
	if err := p.probe(ctx, &p.state, id); err != nil {
		return err
	}
	if user, _, _ := strings.Cut(p.state.User, ":"); os.Getuid() == 0 && user != "root" && user != "0" {
		if _, err := p.login(p.state).Script(ctx, `test -w "$1"`, p.state.Root); err != nil {
			p.Project.Log.Warnf("%s can't write the worktree, which is root's; run fr as an ordinary user, or set \"remoteUser\": \"root\"", user)
		}
	}
	return p.saveState(&p.state, ready)
}
