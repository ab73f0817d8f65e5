package rebase

import (
	"context"
	"slices"

	"fr/cmd/internal/repo/upstream"
	"fr/gitops"
)

// plan is how a branch stands to its base, and to origin's copy of it.
type plan struct {
	tip gitops.OID
	// isCurrent means that the base calls for no change.
	isCurrent bool
	// replaced are the commits in the branch's history that a parent once had, and that neither the base nor the default branch has.
	replaced []gitops.Commit
	// incoming are the commits of origin's copy that the branch has never had, and seen are the newest ones that it has had.
	incoming []gitops.Commit
	seen     []gitops.OID
}

func (s *syncer) plan(ctx context.Context, tip gitops.OID) (plan, error) {
	git, found := s.Project.Git, plan{tip: tip}
	hasBase, err := git.Descends(ctx, tip, s.base.Tip)
	if err != nil {
		return plan{}, err
	}
	if s.Record.ParentSHA != "" || s.Record.Parent != "" {
		bottom, err := upstream.Of(ctx, s.Project).DefaultBase(ctx)
		if err != nil {
			return plan{}, err
		}
		for _, point := range s.base.Inherited {
			commits, err := git.CommitsOnlyIn(ctx, point, s.base.Tip, bottom.Tip)
			if err != nil {
				return plan{}, err
			}
			found.replaced = append(found.replaced, commits...)
		}
	}
	found.isCurrent = hasBase && (s.options.Merge || len(found.replaced) == 0)
	if s.pushed == "" || s.pushed == tip {
		return found, nil
	}
	past, err := s.PastTips(ctx)
	if err != nil {
		return plan{}, err
	}
	if found.seen, err = git.ForkPoints(ctx, s.pushed, past...); err != nil {
		return plan{}, err
	}
	found.incoming, err = git.CommitsOnlyIn(ctx, s.pushed, slices.Concat(found.seen, []gitops.OID{s.base.Tip})...)
	return found, err
}
