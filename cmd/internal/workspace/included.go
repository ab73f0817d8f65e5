package workspace

import (
	"context"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/ignored"
	"fr/gitops"
)

// AddIncluded copies into a new checkout the ignored files that the base checkout lists in its ignored.IncludeFile.
func AddIncluded(ctx context.Context, p *repo.Project, checkout gitops.Checkout) error {
	log := p.Log
	base, err := p.Base(ctx)
	if err != nil || base == "" {
		return err
	}
	names, err := ignored.Included(ctx, gitops.Checkout{Dir: base, GitDir: p.Git.CommonDir}, base)
	if err != nil || len(names) == 0 {
		return err
	}
	include := ignored.Include{From: base, To: checkout.Dir, FromName: "the base checkout", ToName: "workspace", Log: log}
	copied, err := include.Copy(ctx, names)
	if err != nil {
		return err
	}
	if exposed := ignored.Exposed(ctx, checkout, copied); len(exposed) > 0 {
		log.Warnf("this branch does not ignore %s; take care not to commit them", ui.ShortList(exposed))
	}
	return nil
}
