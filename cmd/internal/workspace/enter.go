package workspace

import (
	"context"

	"fr/cmd/internal/repo"
)

// Enter returns the workspace's folder, for a user who is about to work there.
func (w Workspace) Enter(ctx context.Context) (string, error) {
	if err := w.CheckReady(); err != nil {
		return "", err
	}
	w.SyncGitOrWarn(ctx)
	return w.Record.Worktree, nil
}

// Destination returns the folder to which `fr cd` goes: that of the branch's workspace, or the base checkout if branch is "" or is
// checked out there.
func Destination(ctx context.Context, p *repo.Project, branch string) (string, error) {
	if branch == "" {
		return p.Root(ctx)
	}
	w, err := ForBranch(p, branch)
	if err == nil {
		return w.Enter(ctx)
	}
	if inBase, _ := p.Git.Store().Branch(ctx); inBase == branch { // if git fails, the first error is still the one to report
		return p.Root(ctx)
	}
	return "", err
}
