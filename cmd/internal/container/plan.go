package container

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fr/cmd/internal/config"
	"fr/cmd/internal/container/approval"
	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/profile/secrets"
	"fr/devc"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// plan is a container in the making.
type plan struct {
	Container
	profile  profile.Profile
	reach    approval.Reach
	boundary config.Boundary
	vars     profile.Variables
	scratch  string

	// override is the profile with fr's additions.
	override devc.Object
	memo     memo
	exposure approval.Exposure
	// gitMounts and gitEnv make git work in the primary container.
	gitMounts []devc.Mount
	gitEnv    []string
	secrets   secrets.Folder
	// bakedFiles is the env-files that the profile itself gives the container.
	bakedFiles  []string
	pullOptions []string
	ports       []devc.Port
	leases      []ports.Lease
	// noCommands means that neither the profile nor its image has a lifecycle command.
	noCommands bool
}

func (p *plan) host() approval.Host {
	return approval.Host{Home: p.Project.Home, GitCommonDir: p.Project.Git.CommonDir, Allowed: p.boundary.AllowForwards}
}

// composeProject is also the start of the names of the workspace's networks and volumes.
func (c Container) composeProject() string {
	unsafeInName := regexp.MustCompile(`[^a-z0-9]+`)
	const longest = 24
	name := unsafeInName.ReplaceAllString(strings.ToLower(filepath.Base(c.Record.Worktree)), "-")
	return strings.TrimRight("fr-"+strings.TrimLeft(name[:min(len(name), longest)], "-"), "-") + "-" + c.Record.ID()
}

// place chooses where the container has the worktree, unless one of the profile's mounts says.
func (p *plan) place() {
	p.memo.Root = "/workspaces/" + filepath.Base(p.Record.Worktree)
	p.memo.Folder = p.memo.Root
	if folder := p.variables("").Expand(p.profile.Config.WorkspaceFolder); path.IsAbs(folder) {
		p.memo.Root, p.memo.Folder = path.Clean(folder), path.Clean(folder)
		// A profile written for an editor expects the repository at /workspaces/<its name>.
		if rest, ok := strings.CutPrefix(p.memo.Folder, "/workspaces/"); ok {
			name, _, _ := strings.Cut(rest, "/")
			p.memo.Root = "/workspaces/" + name
		}
	}
	p.vars = p.variables(p.memo.Folder)
}

// provideSecrets makes the profile's env-file, and says what it lacks.
func (p *plan) provideSecrets(ctx context.Context) error {
	owner, err := p.Project.SecretsOwner(ctx)
	if err != nil {
		return err
	}
	if p.secrets, err = secrets.Claim(ctx, p.Project.Home, owner); err != nil {
		return err
	}
	file := p.secrets.File(p.profile.Name)
	p.memo.SecretFiles = []string{file}
	if err := secrets.Ensure(file, p.profile.Secrets); err != nil {
		return err
	}
	values, err := secrets.Load(file)
	if err != nil {
		return err
	}
	if unset := values.Unset(p.profile.Secrets); len(unset) > 0 {
		p.Project.Notes.Warnf("%s has no value for %s", file, strings.Join(unset, ", "))
	}
	for _, exposed := range secrets.Exposed(file) {
		p.Project.Notes.Warnf("other users can read %s; run `chmod go= %s`", exposed, runner.Quote(exposed))
	}
	return nil
}

// adoptEnvFile takes over an env-file that lies among this repository's
// secrets, and reports whether it does. Docker would keep its quotes, and fill
// a bare name from the host.
func (p *plan) adoptEnvFile(file string) (bool, error) {
	name, inside := safefs.Within(p.Project.Home.Secrets(), safefs.RealPath(file))
	folder, base := filepath.Split(name)
	own := filepath.Base(string(p.secrets))
	// A shared profile can't know of the hash in the folder's name, nor the worktree's name.
	if folder = filepath.Clean(folder); !inside || (folder != own && folder != filepath.Base(p.Record.Worktree) && !hashedFrom(own, folder)) {
		return false, nil
	}
	file = filepath.Join(string(p.secrets), base)
	p.bakedFiles = append(p.bakedFiles, file)
	if !slices.Contains(p.memo.SecretFiles, file) {
		p.memo.SecretFiles = slices.Insert(p.memo.SecretFiles, len(p.memo.SecretFiles)-1, file)
	}
	return true, secrets.Ensure(file, nil)
}

func hashedFrom(hashed, name string) bool {
	return strings.HasPrefix(hashed, name+"-") && len(hashed) == len(state.WithHash(name, ""))
}

// lease gets a host port for each port that the profile wants reachable.
func (p *plan) lease(ctx context.Context) (err error) {
	p.leases, err = ports.Take(ctx, p.Project.Home, p.runtime(), p.ports)
	for _, lease := range p.leases {
		p.Project.Notes.Noticef("port %s is at %s:%d", lease.Port, ports.Address, lease.Host)
	}
	return err
}

func publication(lease ports.Lease) string {
	return strings.TrimSuffix(fmt.Sprintf("%s:%d:%d/%s", ports.Address, lease.Host, lease.Number, lease.Protocol), "/")
}
