package container

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"fr/cmd/internal/config"
	"fr/cmd/internal/container/approval"
	"fr/cmd/internal/container/image"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree/clone"
	"fr/devc"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// Options controls how a container is created.
type Options struct {
	// NoCache builds the images again, without Docker's build cache.
	NoCache bool
	// Yes approves any new access to the host that the profile asks for.
	Yes bool
	// Offline forbids asking origin which version of the profile is approved.
	Offline bool
	// Retry is the command that a refusal tells the operator to run with --yes.
	Retry string
	// CloseNetwork closes the network whatever the profile says, now and at each later rebuild.
	CloseNetwork bool
	// NewWorktree means that this very command has made the worktree. Only then can a start be warm, or its setup be kept.
	NewWorktree bool
	Warmth      Warmth
	// refresh builds the images again, with the cache, in case a tag has moved.
	refresh bool
}

// resolveProfile reads the profile from the worktree, or from the base checkout if the branch lacks it.
func (c Container) resolveProfile(ctx context.Context) (profile.Profile, error) {
	base, err := c.Project.Base(ctx)
	if err != nil {
		return profile.Profile{}, err
	}
	if err := c.checkOutProfiles(ctx); err != nil {
		return profile.Profile{}, fmt.Errorf("add the profiles to the sparse checkout: %w", err)
	}
	return c.readProfile(ctx, base)
}

// readProfile is resolveProfile without the change to a sparse checkout.
func (c Container) readProfile(ctx context.Context, base string) (profile.Profile, error) {
	return profile.Resolve(ctx, profile.InFolder(c.Worktree.Dir), profile.InFolder(base), c.Profile)
}

// checkOutProfiles writes the profiles' files, if a sparse checkout leaves them out.
func (c Container) checkOutProfiles(ctx context.Context) error {
	checkout, err := c.Worktree.Checkout()
	if err != nil || checkout.GitDir == "" || !checkout.MayBeSparse() {
		return err
	}
	if checkout, err = c.Project.Git.Harden(ctx, checkout); err != nil {
		return err
	}
	return checkout.CheckOutSkipped(ctx, profile.Paths...)
}

// digestOf hashes a profile's devcontainer.json and its network policy, so that Ensure can detect a later change.
func digestOf(p profile.Profile) string {
	text, _ := json.Marshal(p.Config.Members) // can't fail: the members were parsed from JSON
	if p.Network.Closed {
		text = fmt.Append(text, "network", p.Network.Allow.Strings())
	}
	return state.Digest(string(text))
}

// create replaces the containers in old, which may be empty, with new ones. It removes them only once the new image is
// ready, so they can still be resumed after an earlier failure.
func (c Container) create(ctx context.Context, old Group, options Options) error {
	consent := approval.Approval{Project: c.Project, Profile: c.Profile, Yes: options.Yes, Offline: options.Offline, Retry: options.Retry}
	p, err := c.newPlan(ctx, consent, options)
	if err != nil {
		return err
	}
	if err := c.rememberEngine(ctx); err != nil {
		return err
	}
	if len(old.activeIDs()) > 0 {
		saved, err := c.loadState()
		if err != nil {
			return err
		}
		if _, err := c.stopGroup(ctx, &saved, old, false); err != nil {
			return fmt.Errorf("stop the old containers: %w", err)
		}
		// Until it stopped, the container could edit the profile that was just approved.
		// So read the profile again, and don't let --yes approve such an edit.
		strict := consent
		strict.Yes = false
		if p, err = c.newPlan(ctx, strict, options); err != nil {
			return err
		}
	}
	if err := c.reclaimShared(ctx, old); err != nil {
		return fmt.Errorf("take back the files that the old container made: %w", err)
	}
	var discard func()
	if p.scratch, discard, err = c.scratchDir("create"); err != nil {
		return err
	}
	defer discard()
	defer p.releaseKey()
	if err := p.resumeOrigin(ctx); err != nil {
		return err
	}
	if err := p.prepare(ctx, consent, options); err != nil {
		return err
	}
	if err := p.inheritVolumes(ctx); err != nil {
		return err
	}
	if err := errors.Join(c.saveState(&p.state, creating), p.writeOverride()); err != nil {
		return fmt.Errorf("store the container's configuration: %w", err)
	}
	if err := c.removeGroup(ctx, old); err != nil {
		return fmt.Errorf("remove the old containers: %w", err)
	}
	defer c.handOver(ctx)
	switch {
	case p.from != nil:
		err = p.fill(ctx)
	case !p.began.Done: // the start is cold from here on, and keeps the copied volumes, which may hold work by now
		err = p.finishOrigin()
	case p.keeping != nil:
		p.keeping.before, err = clone.TakeInventory(c.Worktree.Dir)
	}
	if err != nil {
		return err
	}
	if p.state.Network != nil {
		if err := p.createProxy(ctx, options.CloseNetwork); err != nil {
			return err
		}
	}
	return p.launch(ctx, options)
}

// newPlan reads the profile, and checks that its access to the host is allowed and approved.
func (c Container) newPlan(ctx context.Context, consent approval.Approval, options Options) (*plan, error) {
	found, err := c.resolveProfile(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := config.LoadSettings(c.Project.Home)
	if err != nil {
		return nil, err
	}
	root, err := c.Project.Root(ctx)
	if err != nil {
		return nil, err
	}
	p := &plan{
		Container: c, profile: found, access: settings.For(root),
		reach: approval.Survey(ctx, found), override: maps.Clone(found.Config.Members),
		base: root, relabel: enforcesSELinux(), volumeNames: map[string]volumeName{},
		inherited: map[string]string{}, seeds: map[string]string{},
	}
	p.state = containerState{
		Config: found.HostPath(filepath.Base(found.File)), Digest: digestOf(found), Remote: found.Config.Remote,
		PlainGit: p.access.GitMount == config.PlainMount, Binds: map[string]string{}, Worktree: c.Worktree.Dir,
	}
	p.state.PrivateGit, p.state.Repo = !p.state.PlainGit, c.Project.Git.CommonDir
	p.state.Name = filepath.Base(root)
	if root == c.Project.Git.CommonDir {
		p.state.Name = repo.Name(root)
	}
	if _, taken := safefs.Within("/workspaces/"+p.state.Name, c.Project.Git.CommonDir); taken { // the git folder is mounted there
		p.state.Name = c.slug()
	}
	p.exposure.Variables = p.reach.Variables
	if _, err := p.host().Check(p.exposure); err != nil {
		return nil, err
	}
	if err := p.chooseNetwork(ctx, consent, options.CloseNetwork); err != nil {
		return nil, err
	}
	return p, consent.CheckProfile(ctx, p.reach)
}

// prepare does every step that does not touch the old container: it sets up secrets and git, runs initializeCommand,
// builds and checks the images, leases ports, and renders the configuration.
func (p *plan) prepare(ctx context.Context, consent approval.Approval, options Options) error {
	p.introduce()
	if err := p.beginKey(ctx, options); err != nil {
		return err
	}
	if err := p.provideSecrets(ctx); err != nil {
		return fmt.Errorf("set up the profile's secrets: %w", err)
	}
	if err := p.mountGit(ctx); err != nil {
		return fmt.Errorf("set up the container's git folder: %w", err)
	}
	if p.state.Network != nil && p.Branch != "" {
		if err := p.mountAgentFolders(); err != nil {
			return fmt.Errorf("make the folders for an agent: %w", err)
		}
	}
	if err := p.initialize(ctx, consent); err != nil {
		return err
	}
	if err := p.copyEnvFiles(ctx, consent); err != nil {
		return fmt.Errorf("copy the profile's env-files: %w", err)
	}
	format, err := p.chooseFormat(ctx)
	if err != nil {
		return fmt.Errorf("read the profile's Compose files: %w", err)
	}
	all, err := p.specify(format)
	if err != nil {
		return fmt.Errorf("read the profile's mounts and ports: %w", err)
	}
	if _, err := p.host().Check(p.exposure); err != nil {
		return err
	}
	if err := p.refuseBypasses(format.bypasses()...); err != nil {
		return err
	}
	values, err := p.state.secrets()
	if err != nil {
		return err
	}
	builder := &image.Builder{
		Store: p.images(), WorkspaceID: p.Worktree.ID(), Log: p.Project.Log,
		Scratch: p.scratch, Env: gitops.Environ(), NoCache: options.NoCache, Refresh: options.refresh, Masks: values.Masks(),
	}
	name, err := p.chooseImages(ctx, builder, format, consent, options)
	if err != nil {
		return err
	} else if p.from != nil {
		p.useTemplate(format, all)
	}
	if p.state.Network != nil {
		p.state.Network.HostVariables = slices.Compact(slices.Sorted(slices.Values(p.exposure.Variables)))
		if p.state.Network.ProxyImage, err = builder.ForProxy(ctx); err != nil {
			return err
		}
	}
	p.state.Image, p.state.SharedImages = name, builder.Used
	leases, err := p.leasePorts(ctx)
	if err != nil {
		return fmt.Errorf("lease host ports: %w", err)
	}
	if all.publish(leases); p.state.Network != nil {
		p.closeSpecs(all)
	}
	if err := p.prepareGitDir(ctx); err != nil {
		return err
	}
	if err := format.render(all, name); err != nil {
		return err
	} else if p.from != nil {
		p.volumePairs, p.fillsLate = p.pairVolumes(format, all), p.mayFillLate(all)
	}
	return consent.CheckShared(ctx, p.reach, p.shared)
}

// chooseImages builds and checks the images, decides on a warm start, and returns the name of the primary container's image.
func (p *plan) chooseImages(
	ctx context.Context, builder *image.Builder, f format, consent approval.Approval, options Options,
) (name string, err error) {
	if p.from != nil { // a fork builds nothing: its Dockerfiles are its source's, and may be half edited
		f.useImages()
	}
	if p.builtImage, err = f.build(ctx, builder); err != nil {
		return "", err
	}
	chosen := func() string {
		if p.from != nil {
			return p.from.Images[""]
		}
		return p.builtImage
	}
	details, err := builder.PullIfMissing(ctx, chosen(), p.pullOptions...)
	if err == nil {
		err = p.checkImage(ctx, details, consent)
	}
	if err != nil {
		return "", fmt.Errorf("check the image's settings: %w", err)
	}
	if p.key != nil && !p.hasCreateCommands && !options.Warmth.isForTemplate() {
		return chosen(), nil
	} else if p.key != nil {
		if err = p.finishKey(ctx, details.ID, f.siblingImages()); err == nil {
			err = p.chooseTemplate(ctx, options)
		}
	}
	return chosen(), err
}

// buildPrimary returns the image of the primary container, which is made from base, or from the profile's Dockerfile, and its features.
func (p *plan) buildPrimary(ctx context.Context, builder *image.Builder, base, user string) (string, error) {
	if p.from != nil {
		return p.from.Images[""], nil
	}
	builder.PlatformOptions = p.pullOptions
	return builder.ForProfile(ctx, p.profile, p.vars, base, user)
}

// checkImage applies the profile's rules on host access to the settings in the image's metadata, which include those of
// its features.
func (p *plan) checkImage(ctx context.Context, details devc.Details, consent approval.Approval) error {
	metadata, err := details.Metadata()
	if err != nil {
		return err
	}
	layers := append(slices.Clip(metadata), p.override)
	if err := p.adoptSetup(); err != nil {
		return err
	}
	p.hasCreateCommands, p.runsByItself = devc.HasCreateCommands(layers), devc.RunsByItself(layers)
	p.noCommands, p.state.NoStartCommands = !devc.HasCommands(layers), !devc.HasStartCommands(layers)
	var bypasses []string
	for _, layer := range metadata {
		bypasses = append(bypasses, bypassesIn(cmp.Or(devc.Get[string](layer, "id"), "the image"), layer)...)
		p.imageMounts = append(p.imageMounts, devc.Get[[]profile.Mount](layer, "mounts")...)
	}
	for _, layer := range append(metadata, p.override.Only("privileged")) {
		p.exposure.Privileged = p.exposure.Privileged || devc.Get[bool](layer, "privileged")
		for _, mount := range devc.Get[[]profile.Mount](layer, "mounts") {
			if expanded := devc.Mount(p.vars.ExpandAll(mount.Mount)); expanded.IsBind() {
				err = cmp.Or(err, p.exposePath(expanded.Source()))
			}
		}
	}
	reach := approval.OfImage(metadata)
	p.exposure.Variables = append(p.exposure.Variables, reach.Variables...)
	p.state.Withheld = p.host().Withheld(p.exposure)
	warnings, refused := p.host().Check(p.exposure)
	if err = cmp.Or(err, refused, p.refuseBypasses(bypasses...)); err != nil {
		return err
	}
	for _, warning := range warnings {
		p.Project.Log.Warnf("%s", warning)
	}
	return consent.CheckImage(ctx, p.reach, reach)
}

// writeOverride stores the configuration that the devcontainer CLI gets at every start of this container. It leaves out
// the keys that fr handles itself.
func (p *plan) writeOverride() error {
	p.override.Delete("initializeCommand", "appPort", "forwardPorts")
	devc.Set(p.override, "workspaceFolder", p.state.Folder)
	text, err := json.MarshalIndent(p.override, "", "  ")
	// The CLI would take this from the worktree's folder.
	name, _ := json.Marshal(p.state.Name) // a string can't fail
	text = bytes.ReplaceAll(text, []byte(profile.LocalNameReference), name[1:len(name)-1])
	return errors.Join(err, safefs.WriteFile(p.Worktree.Runtime().File(overrideFile), text, 0o600))
}
