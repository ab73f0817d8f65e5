package repo

import (
	"context"

	"fr/gitops"
	"fr/state"
)

// Checkout returns a workspace's checkout, guarded if a container can write it.
// Its GitDir is "" when git no longer knows the worktree; its folder may be gone.
func (p *Project) Checkout(ctx context.Context, record state.Record) (gitops.Checkout, error) {
	checkout, err := p.registered(ctx, record)
	if err != nil || checkout.GitDir == "" {
		return gitops.Checkout{Dir: record.Worktree}, err
	}
	if record.Target != state.TargetDevcontainer {
		return checkout, nil
	}
	return p.Git.Guard(ctx, checkout)
}

func (p *Project) registered(ctx context.Context, record state.Record) (gitops.Checkout, error) {
	if locator, err := p.Home.Runtime(record).Locator(); err == nil && locator.GitCommonDir == p.Git.CommonDir && locator.GitDir != "" {
		if checkout, err := gitops.Linked(locator.GitDir); err == nil && checkout.Dir == record.Worktree {
			return checkout, nil
		}
	}
	linked, err := p.Git.LinkedWorktrees()
	if checkout, found := linked[record.Worktree]; found || err != nil || record.Target != state.TargetExternal {
		return checkout, err
	}
	if base, err := p.Base(ctx); err != nil || base != record.Worktree {
		return gitops.Checkout{}, err
	}
	return gitops.Checkout{Dir: record.Worktree, GitDir: p.Git.CommonDir}, nil
}
