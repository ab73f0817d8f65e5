package workspace

import (
	"context"
	"fmt"
	"maps"
	"slices"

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
	names, err := ignored.Included(ctx, gitops.Checkout{Dir: base, GitDir: w.Project.Git.CommonDir})
	if err != nil || len(names) == 0 {
		return err
	}
	result, err := ignored.Copy(ctx, base, checkout.Dir, names)
	if err != nil {
		return fmt.Errorf("copy the files that %s lists: %w", ignored.IncludeFile, err)
	}
	if len(result.Copied) > 0 {
		log.Noticef("copied from the base checkout, as listed in %s: %s", ignored.IncludeFile, ui.ShortList(result.Copied))
	}
	if len(result.Excluded) > 0 {
		log.Noticef("not copied, because fr never copies an agent's logins or state: %s", ui.ShortList(result.Excluded))
	}
	for _, name := range slices.Sorted(maps.Keys(result.Failed)) {
		log.Warnf("%s was not copied: %v", name, result.Failed[name])
	}
	for _, top := range ignored.NamingBase(base, checkout.Dir, result.Copied) {
		log.Warnf("the copy of %s has absolute paths into the base checkout, so it would run that checkout's code", top)
		log.Detailf("next: take it out of %s, and make it anew in the workspace", ignored.IncludeFile)
	}
	if exposed := ignored.Exposed(ctx, checkout, result.Copied); len(exposed) > 0 {
		log.Warnf("this branch does not ignore %s; take care not to commit them", ui.ShortList(exposed))
	}
	return nil
}
