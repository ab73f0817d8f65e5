package gitops

import "context"

// AddPlainWorktree checks out an existing branch in a new, unlocked worktree.
func (r *Repo) AddPlainWorktree(ctx context.Context, path, branch string) error {
	return r.git().do(ctx, "worktree", "add", "--quiet", "--", path, branch)
}

// RemoveCleanWorktree fails on a worktree that is locked, or has modified or untracked files.
func (r *Repo) RemoveCleanWorktree(ctx context.Context, path string) error {
	return r.git().with("-c", "status.showUntrackedFiles=normal").do(ctx, "worktree", "remove", "--", path)
}
