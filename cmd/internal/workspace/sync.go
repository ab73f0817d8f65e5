package workspace

import (
	"context"

	"fr/cmd/internal/repo"
)

// SyncGit brings to the host what git has done in the workspace's container since the last command, and the other way round. Every command
// that reads the workspace's branch or index calls it first.
func (w Workspace) SyncGit(ctx context.Context) error { return w.mode().syncGit(ctx, true) }

// SyncGitQuietly is SyncGit for a sweep that nobody may be watching. What it has to say is left for the next command.
func (w Workspace) SyncGitQuietly(ctx context.Context) error { return w.mode().syncGit(ctx, false) }

// SyncGitOrWarn is SyncGit for a command that is still of use with what the host has.
func (w Workspace) SyncGitOrWarn(ctx context.Context) {
	if err := w.SyncGit(ctx); err != nil && ctx.Err() == nil {
		w.container().GitDir().Warn(err)
	}
}

// SyncGitIfNear is SyncGitOrWarn for a list of workspaces. It leaves out a pod, which would cost a call of its own.
func (w Workspace) SyncGitIfNear(ctx context.Context) {
	if !w.isOnCluster() {
		w.SyncGitOrWarn(ctx)
	}
}

// SyncBranch calls SyncGit if the branch has a workspace.
func SyncBranch(ctx context.Context, p *repo.Project, branch string) error {
	w, err := ForBranch(p, branch)
	if IsAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	return w.SyncGit(ctx)
}
