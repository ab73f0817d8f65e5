package gitops

import "context"

// This file keeps released names working. Nothing in fr uses them.

// RemoveCleanWorktree fails on a worktree that is locked, or has modified or untracked files.
//
// Deprecated: delete the folder, then call [Repo.UnregisterWorktree].
func (r *Repo) RemoveCleanWorktree(ctx context.Context, path string) error {
	return r.git().with("-c", "status.showUntrackedFiles=normal").do(ctx, "worktree", "remove", "--", path)
}

// Guard is an older name.
//
// Deprecated: use [Repo.Harden].
func (r *Repo) Guard(ctx context.Context, c Checkout) (Checkout, error) { return r.Harden(ctx, c) }

// AddPlainWorktree checks out an existing branch in a new, unlocked worktree.
//
// Deprecated: use [Repo.AddWorktree], [Checkout.Populate] and [Checkout.Unlock], which can be resumed after a kill.
func (r *Repo) AddPlainWorktree(ctx context.Context, path, branch string) error {
	return r.git().do(ctx, "worktree", "add", "--quiet", "--", path, branch)
}

// Fetch updates origin/<branch>, and nothing else, and returns its commit.
//
// Deprecated: use [Origin.Download], which does not race with other fetches.
func (o *Origin) Fetch(ctx context.Context, branch string) (OID, error) {
	if err := o.fetch(ctx, "+"+LocalRef(branch)+":"+OriginRef(branch)); err != nil {
		return "", err
	}
	tip, err := o.repo.git().line(ctx, "rev-parse", "--verify", OriginRef(branch))
	return OID(tip), err
}
