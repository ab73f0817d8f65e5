package container

import (
	"context"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"fr/cmd/internal/config"
	"fr/cmd/internal/container/approval"
	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/profile/secrets"
	"fr/devc"
)

// plan is a container in the making.
type plan struct {
	Container
	profile profile.Profile
	reach   approval.Reach
	access  config.ContainerAccess
	vars    profile.Variables
	scratch string

	// override is the profile with fr's additions.
	override devc.Object
	state    containerState
	exposure approval.Exposure
	// gitMounts and gitEnv make git work in the primary container.
	gitMounts []devc.Mount
	gitEnv    []string
	secrets   secrets.Folder
	// bakedFiles is the env-files that the profile itself gives the container.
	bakedFiles  []string
	pullOptions []string
	// ports are those that the profile asks for and that can be published.
	ports []devc.Port
	// noCommands means that neither the profile nor its image has a lifecycle command.
	noCommands bool
}

func (p *plan) host() approval.Host {
	return approval.Host{Home: p.Project.Home, GitCommonDir: p.Project.Git.CommonDir, Allowed: p.access.AllowForwards}
}

// composeProject is also the start of the names of the workspace's networks and volumes.
func (c Container) composeProject() string {
	unsafeInName := regexp.MustCompile(`[^a-z0-9]+`)
	const longest = 24
	name := unsafeInName.ReplaceAllString(strings.ToLower(filepath.Base(c.Worktree.Dir)), "-")
	return strings.TrimRight("fr-"+strings.TrimLeft(name[:min(len(name), longest)], "-"), "-") + "-" + c.Worktree.ID()
}

// place chooses where the container has the worktree, unless one of the profile's mounts says.
func (p *plan) place() {
	p.state.Root = "/workspaces/" + filepath.Base(p.Worktree.Dir)
	p.state.Folder = p.state.Root
	if folder := p.variables("").Expand(p.profile.Config.WorkspaceFolder); path.IsAbs(folder) {
		p.state.Root, p.state.Folder = path.Clean(folder), path.Clean(folder)
		// A profile written for an editor expects the repository at /workspaces/<its name>.
		if rest, ok := strings.CutPrefix(p.state.Folder, "/workspaces/"); ok {
			name, _, _ := strings.Cut(rest, "/")
			p.state.Root = "/workspaces/" + name
		}
	}
	p.vars = p.variables(p.state.Folder)
}

// lease gets a host port for each port that is to be published.
func (p *plan) lease(ctx context.Context) ([]ports.Lease, error) {
	leases, err := ports.Take(ctx, p.Project.Home, p.Worktree.Runtime(), p.ports)
	for _, lease := range leases {
		p.Project.Log.Noticef("port %s is at %s:%d", lease.Port, ports.Address, lease.Host)
	}
	return leases, err
}
