package container

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fr/cmd/internal/config"
	"fr/cmd/internal/container/approval"
	"fr/cmd/internal/container/image"
	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/kube"
	"fr/cmd/internal/pod/link"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/profile/secrets"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/devc"
	"fr/gitops"
	"fr/state"
)

// This file makes a pod from a profile.

// idleScript is the pod's first process. It reaps orphans, and outlives the killing of all others.
const idleScript = `trap 'exit 0' TERM; while :; do sleep 3600 & wait $!; [ $? != 127 ] || exit 127; done`

// seedScript fills each new volume with what the image has at its path, as an engine does. Its arguments are pairs of the two folders.
const seedScript = `while [ $# -gt 0 ]; do
	if [ ! -e "$1" ] && [ -d "$2" ]; then rm -rf "$1.new" && cp -a "$2" "$1.new" && mv "$1.new" "$1" || exit; fi
	shift 2
done`

// create replaces the pod, if there is one, and keeps its volume.
func (p Pod) create(ctx context.Context, options Options) error {
	c := p.container
	old, err := c.loadState()
	if err != nil {
		return err
	}
	plan, objects, err := p.plan(ctx, options)
	if err != nil {
		return err
	}
	if err := p.release(ctx, &old); err != nil {
		return err
	} else if plan.state.Pod.Volume, err = p.volumeOf(ctx, old); err != nil {
		return err
	}
	if err := p.prepareObjects(ctx, old); err != nil {
		return err
	}
	plan.state.Pod.Set, plan.state.Pod.Claim = objects.Set(), objects.Claim()
	if err := c.saveState(&plan.state, creating); err != nil {
		return err
	}
	return p.start(ctx, &plan.state, ui.EveryLine, objects.Secret())
}

// volumeOf returns the volume that a new pod inherits, or "". One that has outlasted the container state may have work too.
func (p Pod) volumeOf(ctx context.Context, old containerState) (string, error) {
	if old.Pod != nil {
		return old.Pod.Volume, nil
	}
	present, err := p.existing(ctx, kube.Claim)
	if len(present) == 0 {
		return "", err
	}
	return unknownVolume, err
}

// plan does every step that does not touch the cluster, in the order of a local container's.
func (p Pod) plan(ctx context.Context, options Options) (_ *plan, objects kube.Workspace, _ error) {
	c := p.container
	_, cluster, err := clusterNamed(c.Project.Home, p.place.Name)
	if err != nil {
		return nil, objects, err
	}
	consent := approval.Approval{Project: c.Project, Profile: c.Profile, Yes: options.Yes, Offline: options.Offline, Retry: options.Retry}
	pl, err := c.newPlan(ctx, consent, options)
	if err != nil {
		return nil, objects, err
	}
	pl.access.Network.Closed = pl.state.Network != nil
	if err := checkForCluster(pl.profile, p.place.Name, cluster, pl.access); err != nil {
		return nil, objects, err
	}
	if pl.introduce(); pl.profile.Warm.IsOn() {
		c.Project.Log.Noticef("cold start: a pod can't start from a template")
	}
	if err := pl.provideSecrets(ctx); err != nil {
		return nil, objects, fmt.Errorf("set up the profile's secrets: %w", err)
	} else if err := pl.mountGit(ctx); err != nil {
		return nil, objects, fmt.Errorf("set up the container's git folder: %w", err)
	} else if err := pl.initialize(ctx, consent); err != nil {
		return nil, objects, err
	}
	details, err := pl.imageForPod(ctx, cluster.Registry, options)
	if err == nil {
		err = pl.checkImage(ctx, details, consent)
	}
	if err != nil {
		return nil, objects, err
	}
	objects = kube.Workspace{
		Name: p.place.Object, Home: homeLabel(c.Project.Home), Branch: c.Branch, Image: pl.state.Image, StorageClass: cluster.StorageClass,
	}
	return pl, objects, pl.describePod(ctx, &objects, details, cluster.Resources)
}

// imageForPod sets the image's name. One that must be built is pushed. Of any other nothing is known, since no engine is asked.
func (p *plan) imageForPod(ctx context.Context, registry string, options Options) (details devc.Details, _ error) {
	if p.state.Image = p.vars.Expand(p.profile.Config.Image); !needsBuild(p.profile) {
		return details, nil
	} else if err := Available(ctx, p.Project.Operator); err != nil {
		return details, err
	}
	scratch, discard, err := p.scratchDir("create")
	if err != nil {
		return details, err
	}
	defer discard()
	values, err := p.state.secrets()
	if err != nil {
		return details, err
	}
	builder := &image.Builder{
		Store: p.images(), WorkspaceID: p.Worktree.ID(), Log: p.Project.Log,
		Scratch: scratch, Env: gitops.Environ(), NoCache: options.NoCache, Refresh: options.refresh, Masks: values.Masks(),
	}
	if platform := readWishes([]devc.Object{p.override}).platform; platform != "" {
		p.pullOptions = []string{"--platform=" + platform}
	}
	built, err := p.buildPrimary(ctx, builder, p.state.Image, "")
	if err == nil {
		details, err = builder.PullIfMissing(ctx, built)
	}
	if err == nil {
		p.state.Image, err = builder.Push(ctx, details.ID, registry)
	}
	p.state.SharedImages = builder.Used
	return details, err
}

// describePod fills in the objects and the container state.
func (p *plan) describePod(ctx context.Context, objects *kube.Workspace, details devc.Details, resources config.Resources) (err error) {
	layers, _ := details.Metadata() // checkImage has read it
	layers = append(layers, p.override)
	wishes := readWishes(layers)
	for _, file := range p.vars.ExpandAll(wishes.envFiles) {
		if adopted, err := p.adoptEnvFile(file); err != nil {
			return err
		} else if !adopted {
			wishes.impossible = append(wishes.impossible, "--env-file "+file+", which is not one of fr's files of secrets")
		}
	}
	if err := refuseOnCluster(p.profile.Name, wishes.impossible); err != nil {
		return err
	}
	p.state.Pod = &podState{Commands: lifecycleSteps(layers)}
	if p.state.Pod.Base, err = p.Project.Base(ctx); err != nil {
		return err
	}
	p.choosePodUser(objects, details, wishes)
	p.mountInPod(objects, wishes)
	objects.Requests, objects.Limits, objects.Storage = resourcesFor(resources, layers)
	objects.Unconfined = wishes.unconfined
	for _, capability := range wishes.capabilities {
		objects.Capabilities = append(objects.Capabilities, strings.TrimPrefix(strings.ToUpper(capability), "CAP_"))
	}
	if !wishes.ownCommand {
		objects.Command = []string{"/bin/sh", "-c", strings.Join(append(p.vars.ExpandAll(wishes.entrypoints), idleScript), "\n")}
	}
	return cmp.Or(p.setPodEnv(objects, wishes), p.leaseForPod(ctx, wishes))
}

// choosePodUser has the container run as the commands' user if that is a number. Only root can become a user who is known by name.
func (p *plan) choosePodUser(objects *kube.Workspace, details devc.Details, wishes podWishes) {
	const imagesOwn = "the image's own"
	details.Config.User = cmp.Or(wishes.user, imagesOwn)
	p.state.Remote, _ = details.Remote(p.state.Remote) // checkImage has read the metadata
	if p.state.Remote.User = p.vars.Expand(p.state.Remote.User); p.state.Remote.User == imagesOwn {
		p.state.Remote.User = ""
		return
	}
	user, group, _ := strings.Cut(p.state.Remote.User, ":")
	id, _ := strconv.Atoi(user) // a name gives root
	objects.User = &id
	if id, err := strconv.Atoi(group); err == nil && *objects.User != 0 {
		objects.Group = &id
	}
}

// mountInPod puts the worktree, the git folder and each of the profile's volumes in a folder of the one claim.
func (p *plan) mountInPod(objects *kube.Workspace, wishes podWishes) {
	if root := path.Clean(p.vars.Expand(wishes.root)); wishes.root != "" {
		if p.state.Root = root; p.profile.Config.WorkspaceFolder == "" {
			p.state.Folder = root
		}
		p.vars = p.variables(p.state)
	}
	objects.Mounts = []kube.Mount{
		{Folder: "fr", Path: link.OwnFolder}, {Folder: "worktree", Path: p.state.Root}, {Folder: "git", Path: p.Project.Git.CommonDir},
		{Folder: "objects", Path: p.GitDir().ObjectsInside()},
	}
	var seeds, shared []string
	for _, written := range wishes.mounts {
		mount := devc.Mount(p.vars.ExpandAll(written))
		target, folder := path.Clean(mount.Target()), ""
		if target == p.state.Root { // the worktree is on the volume already
			continue
		} else if mount.Type() == "volume" {
			folder = "volume-" + state.Digest(cmp.Or(written.Source(), target))[:12]
			seeds = append(seeds, filepath.Join(kube.PreparedAt, folder), target)
		}
		if p.profile.Volumes[mount.Source()] == profile.Shared {
			shared = append(shared, mount.Source())
		}
		objects.Mounts = append(objects.Mounts, kube.Mount{Folder: folder, Path: target})
		p.state.Pod.Mounted = append(p.state.Pod.Mounted, target)
	}
	if len(p.state.mountedInWorktree()) > 0 {
		p.state.Pod.Bare = link.BareWorktree
		objects.Mounts = append(objects.Mounts, kube.Mount{Folder: "worktree", Path: link.BareWorktree})
	}
	if len(seeds) > 0 {
		objects.Prepare = append([]string{"/bin/sh", "-c", seedScript, "fr"}, seeds...)
	}
	if len(shared) > 0 {
		p.Project.Log.Noticef("on a cluster each workspace has its own volume %s", ui.ShortList(shared))
	}
}

// setPodEnv puts the profile's secrets, and each variable that has one of them or a value of the host's, in the Secret.
func (p *plan) setPodEnv(objects *kube.Workspace, wishes podWishes) error {
	values, err := p.state.secrets()
	// With checkStat, git takes the host's index as it is, although the files have other inodes here.
	extra := []gitops.Setting{{Key: "safe.directory", Value: "*"}, {Key: "core.checkStat", Value: "minimal"}}
	objects.Env, objects.Secrets = map[string]string{link.InPodVariable: p.Branch}, secrets.Values{}
	for _, entry := range gitEnv(extra) {
		if name, value, _ := strings.Cut(entry, "="); wishes.env[gitConfigCount] == "" {
			objects.Env[name] = value
		}
	}
	for name, text := range wishes.env {
		if value, public := remoteEnvValue(text, p.vars, nil, values).without(p.state.Withheld).expand(values); public {
			objects.Env[name] = value
		} else {
			objects.Secrets[name] = value
		}
	}
	maps.Copy(objects.Secrets, values)
	p.state.ContainerSecrets = slices.Sorted(maps.Keys(values))
	return err
}

// leaseForPod leases the host ports at which Forward will listen.
func (p *plan) leaseForPod(ctx context.Context, wishes podWishes) error {
	wanted := slices.Clone(p.profile.Config.Ports)
	for _, value := range p.vars.ExpandAll(wishes.published) {
		published, err := devc.ParsePorts(value)
		if err != nil {
			return refusal.New(refusal.BadProfile, "runArgs of profile %s: %v", p.profile.Name, err).Then("correct %s", p.state.Config)
		}
		wanted = append(wanted, published...)
	}
	wanted = slices.DeleteFunc(wanted, func(port devc.Port) bool {
		unfit := port.Protocol != "" || port.Service != ""
		if unfit {
			p.Project.Log.Warnf("port %s is not forwarded, since kubectl forwards only a pod's own TCP ports", port)
		}
		return unfit
	})
	leases, err := ports.Take(ctx, p.Project.Home, p.Worktree.Runtime(), wanted)
	for _, lease := range leases {
		p.Project.Log.Noticef("port %s is at %s:%d while `%s` runs", lease.Port, ports.Address, lease.Host, p.Owner.Remedy(Forward))
	}
	return err
}
