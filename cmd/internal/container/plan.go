package container

import (
	"context"
	"path"
	"regexp"
	"strings"

	"fr/cmd/internal/config"
	"fr/cmd/internal/container/approval"
	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/container/template"
	"fr/cmd/internal/network"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/profile/secrets"
	"fr/devc"
)

// plan collects everything that is needed to create a container.
type plan struct {
	Container
	profile profile.Profile
	// reach is what the profile asks of the host, and access is what the operator's settings allow.
	reach  approval.Reach
	access config.ContainerAccess
	vars   profile.Variables
	// base is the base checkout, or the git folder if there is none.
	base string
	// relabel means that SELinux keeps a container from the host's files unless Docker relabels them.
	relabel bool
	// volumeNames has each volume that devcontainer.json names, and imageMounts the mounts that the image and its features ask for.
	volumeNames map[string]volumeName
	imageMounts []profile.Mount
	// inherited maps each private volume to the one that an earlier release gave the workspace in its place.
	inherited map[string]string
	// seeds maps a private volume to the one of its written name, if initializeCommand fills that.
	seeds map[string]string
	// shared describes each volume and each neighbour of the base checkout that the mounts turn out to share.
	shared []string
	// scratch is a private folder that is removed once the container exists.
	scratch string

	// override is the profile's devcontainer.json with fr's changes.
	override devc.Object
	state    containerState
	// exposure is the host paths, variables and privileges that the containers would get.
	exposure approval.Exposure
	// gitMounts and gitEnv make git work in the primary container.
	gitMounts []devc.Mount
	gitEnv    []string
	// agentMounts and proxy are set only for a closed network.
	agentMounts []devc.Mount
	proxy       network.Service
	secrets     secrets.Folder
	// containerEnvFiles are the files of secrets that the profile passes with --env-file. Their values become part of
	// the container's own environment.
	containerEnvFiles []string
	// pullOptions are the `docker pull` options for the primary container's image.
	pullOptions []string
	// ports are the requested ports that can be published.
	ports []devc.Port
	// noCommands means that no lifecycle command is to run in the new container.
	noCommands, hasCreateCommands bool
	// runsByItself means that the container has a command or an entrypoint of its own.
	runsByItself bool

	// builtImage is the primary container's image as the profile describes it, without a template.
	builtImage string
	// began is the origin that an earlier, unfinished creation has left, and then this one's.
	began origin
	// key is nil unless the start may be warm. keyEngine is the engine in it.
	key       template.Key
	keyEngine devc.Engine
	// from is the template to start from, and keeping is set if the setup is to become one. Both may be nil.
	from    *template.Template
	keeping *keeping
	// volumePairs maps each volume that is to be filled to the template's.
	volumePairs map[string]string
	// fillsLate means that the template's files are copied while the container starts.
	fillsLate bool
}

func (p *plan) host() approval.Host {
	return approval.Host{Home: p.Project.Home, GitCommonDir: p.Project.Git.CommonDir, Allowed: p.access.AllowForwards}
}

// composeProject returns the name of the workspace's Compose project. It is also the name of a single container, and
// the prefix of the names of the workspace's networks and volumes.
func (c Container) composeProject() string { return nameAfter(c.slug()) + "-" + c.Worktree.ID() }

// nameAfter returns the start of a name that an engine and a cluster accept.
func nameAfter(text string) string {
	unsafeInName := regexp.MustCompile(`[^a-z0-9]+`)
	const longest = 24
	name := unsafeInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.TrimRight("fr-"+strings.TrimLeft(name[:min(len(name), longest)], "-"), "-")
}

// introduce says what is unusual about the profile, and sets the variables.
func (p *plan) introduce() {
	if p.profile.FromBase {
		p.Project.Log.Noticef("the branch lacks profile %s, so the base checkout's is used", p.profile.Name)
	}
	for _, doubt := range p.profile.Doubts {
		p.Project.Log.Warnf("%s", doubt)
	}
	p.chooseRoot()
}

// chooseRoot picks the path of the worktree in the container, which is where other tools put the repository. mountsToAdd changes it if the
// profile mounts the worktree itself.
func (p *plan) chooseRoot() {
	p.state.Root = "/workspaces/" + p.state.Name
	p.state.Folder = p.state.Root
	if folder := p.variables(p.state).Expand(p.profile.Config.WorkspaceFolder); path.IsAbs(folder) {
		p.state.Root, p.state.Folder = path.Clean(folder), path.Clean(folder)
		// A profile written for an editor expects the repository at /workspaces/<its name>.
		if rest, ok := strings.CutPrefix(p.state.Folder, "/workspaces/"); ok {
			name, _, _ := strings.Cut(rest, "/")
			p.state.Root = "/workspaces/" + name
		}
	}
	p.vars = p.variables(p.state)
}

// leasePorts leases a host port for each port that is to be published, and prints its address.
func (p *plan) leasePorts(ctx context.Context) ([]ports.Lease, error) {
	leases, err := ports.Take(ctx, p.Project.Home, p.Worktree.Runtime(), p.ports)
	for _, lease := range leases {
		p.Project.Log.Noticef("port %s is at %s:%d", lease.Port, ports.Address, lease.Host)
	}
	return leases, err
}
