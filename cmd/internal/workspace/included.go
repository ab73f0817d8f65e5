package workspace

import (
	"context"
	"maps"
	"slices"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/ignored"
	"fr/gitops"
)

// addIncluded copies the ignored files that the base checkout names for its worktrees.
func (w *Workspace) addIncluded(ctx context.Context, checkout gitops.Checkout) error {
	notes := w.Project.Log
	base, err := w.Project.Base(ctx)
	if err != nil || base == "" {
		return err
	}
	names, err := ignored.Included(ctx, gitops.Checkout{Dir: base, GitDir: w.Project.Git.CommonDir})
	if err != nil || len(names) == 0 {
		return err
	}
	result, err := ignored.Copy(ctx, base, checkout.Dir, names)
	if err != nil {
		return err
	}
	if len(result.Copied) > 0 {
		notes.Noticef("copied from the base checkout, as %s asks: %s", ignored.IncludeFile, ui.ShortList(result.Copied))
	}
	if len(result.Excluded) > 0 {
		notes.Noticef("not copied, since agents' logins and state never are: %s", ui.ShortList(result.Excluded))
	}
	for _, name := range slices.Sorted(maps.Keys(result.Failed)) {
		notes.Warnf("%s was not copied: %v", name, result.Failed[name])
	}
	if exposed := ignored.Exposed(ctx, checkout, result.Copied); len(exposed) > 0 {
		notes.Warnf("this branch does not ignore %s; take care not to commit them", ui.ShortList(exposed))
	}
	return nil
}
