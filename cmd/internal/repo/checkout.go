package repo

import (
	"context"

	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/worktree"
	"fr/gitops"
	"fr/state"
)

// WorktreeAt returns the handle for a worktree of this repository that fr owns. dir must be a real path.
func (p *Project) WorktreeAt(dir string) worktree.Worktree {
	return worktree.Worktree{Home: p.Home, Repo: p.Git, Dir: dir}
}

// WorktreeOf returns the handle for a workspace's worktree.
func (p *Project) WorktreeOf(record state.Record) worktree.Worktree {
	return worktree.Worktree{Home: p.Home, Repo: p.Git, Dir: record.Worktree, MovedFrom: record.MovedFrom}
}

// Checkout returns a workspace's checkout, hardened if a container can write it or it holds a PR. Its GitDir is "" if git no
// longer lists the worktree, and its folder may not exist.
func (p *Project) Checkout(ctx context.Context, record state.Record) (gitops.Checkout, error) {
	checkout, err := p.WorktreeOf(record).Checkout()
	switch {
	case err != nil:
		return checkout, err
	case checkout.GitDir != "" && record.Untrusted():
		return p.Git.Harden(ctx, checkout)
	case checkout.GitDir == "" && !record.Mode().OwnsWorktree(): // an external workspace may be the base checkout itself
		base, err := p.Base(ctx)
		if base == record.Worktree {
			checkout.GitDir = p.Git.CommonDir
		}
		return checkout, err
	}
	return checkout, nil
}

// CopiedPR returns the number of the PR that a workspace's branch is a local copy of, or 0. Anyone may have written such a branch's files.
// What the branch tracks says so, and outlasts the workspace.
func (p *Project) CopiedPR(ctx context.Context, record state.Record) (int, error) {
	tracked, err := p.Git.TrackedRef(ctx, record.Branch)
	if tracked == "" {
		return record.PR, err
	}
	return branch.PRNumber(tracked), err
}
