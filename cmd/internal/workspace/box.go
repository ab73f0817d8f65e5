package workspace

import (
	"context"

	"fr/cmd/internal/container"
	"fr/cmd/internal/container/gitdir"
	"fr/cmd/internal/worktree/rescue"
	"fr/cmd/internal/worktree/running"
)

// box is a workspace's container with its git folder, on this machine or as a pod. container.Container and gitdir.Folder describe the
// methods.
type box interface {
	Ensure(ctx context.Context, options container.Options) error
	Rebuild(ctx context.Context, options container.Options) error
	Restart(ctx context.Context, force bool) error
	Stop(ctx context.Context) (wasRunning bool, _ error)
	Freeze(ctx context.Context, discard bool) error
	Remove(ctx context.Context) error

	Exec(ctx context.Context, command Command, lock func() (release func(), _ error)) (int, error)
	Script(ctx context.Context, script string, args ...string) (string, error)
	Commands(ctx context.Context) ([]running.Command, error)
	JobTree(note running.Note, reach running.Reach) running.Tree

	Sync(ctx context.Context) error
	Collect(ctx context.Context, setAside bool) (rescue.Private, error)
	ShowFetchHead(ctx context.Context) error
}

func (w Workspace) box() box {
	if w.isOnCluster() {
		return w.pod()
	}
	own := w.container()
	return localBox{own, own.GitDir()}
}

type localBox struct {
	container.Container
	gitdir.Folder
}

// Freeze has nothing to fetch, and so nothing to discard.
func (b localBox) Freeze(ctx context.Context, _ bool) error { return b.Container.Freeze(ctx) }
