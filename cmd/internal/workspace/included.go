package workspace

import (
	"context"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/ignored"
	"fr/gitops"
)

// addIncluded copies into a new checkout the ignored files that the base checkout lists in its ignored.IncludeFile.
func (w *Workspace) addIncluded(ctx context.Context, checkout gitops.Checkout) error {
	log := w.Project.Log
	base, err := w.Project.Base(ctx)
	if err != nil || base == "" {
		return err
	}
	names, err := ignored.Included(ctx, gitops.Checkout{Dir: base, GitDir: w.Project.Git.CommonDir}, base)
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
