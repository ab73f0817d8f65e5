package workspace

import (
	"context"
	_ "embed"
	"path/filepath"

	"fr/runner"
	"fr/state/safefs"
)

//go:embed scripts/pre-push.sh
var prePushScript []byte

// HostEnviron returns the environment for an agent's own calls of git and of the forge clients on the host. In it, git runs nothing that
// the container can write. With pushes, a push has the same hooks as Push.
func (w Workspace) HostEnviron(ctx context.Context, pushes bool) (runner.Environ, error) {
	hooks := w.Runtime().File("host-hooks")
	env, err := w.Project.Git.HardenedEnviron(ctx, hooks)
	if err != nil || !pushes {
		return env, err
	}
	if err := safefs.WriteFile(filepath.Join(hooks, "pre-push"), prePushScript, 0o700); err != nil {
		return nil, err
	}
	push, err := w.planPush(ctx)
	if err != nil {
		return nil, err
	}
	var lfs, base string
	if w.pushesLFS() {
		lfs = "1"
	}
	if push.Hooks {
		if base, err = w.Project.Root(ctx); err != nil {
			return nil, err
		}
	}
	return env.With("FR_PUSH_LFS="+lfs, "FR_PUSH_HOOKS_IN="+base), nil
}

// ContainerRoot returns the real path of the worktree in the container, or "" if there is no container.
func (w Workspace) ContainerRoot() (string, error) {
	if !w.hasContainer() {
		return "", nil
	}
	return w.container().Root()
}

// ShowFetchHead lets git in the container use FETCH_HEAD after an agent's fetch on the host.
func (w Workspace) ShowFetchHead(ctx context.Context) error { return w.box().ShowFetchHead(ctx) }
