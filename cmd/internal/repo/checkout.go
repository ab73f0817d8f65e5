package repo

import (
	"context"

	"fr/cmd/internal/worktree"
	"fr/gitops"
	"fr/state"
)

// WorktreeAt returns fr's worktree of this repository at a real path.
func (p *Project) WorktreeAt(dir string) worktree.Worktree {
	return worktree.Worktree{Home: p.Home, Repo: p.Git, Dir: dir}
}

// Checkout returns a workspace's checkout, guarded if a container can write it.
// Its GitDir is "" when git no longer knows the worktree; its folder may be gone.
func (p *Project) Checkout(ctx context.Context, record state.Record) (gitops.Checkout, error) {
	checkout, err := p.WorktreeAt(record.Worktree).Checkout()
	switch {
	case err != nil:
	case checkout.GitDir != "" && record.Mode().HasContainer():
		return p.Git.Harden(ctx, checkout)
	case checkout.GitDir == "" && !record.Mode().OwnsWorktree(): // it may be the base checkout itself
		var base string
		if base, err = p.Base(ctx); base == record.Worktree {
			checkout.GitDir = p.Git.CommonDir
		}
	}
	return checkout, err
}
