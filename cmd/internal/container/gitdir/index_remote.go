package gitdir

import (
	"context"
	"os"

	"fr/gitops"
	"fr/state/safefs"
)

// This file fits an index to the other side's files, when those are copies. With the wrong sizes and times, git would read every file
// again, and commands such as `git merge --abort` would refuse to run.

// unrefreshedFile exists from the write of a side's index until git has compared that with the files.
func (f Folder) unrefreshedFile(of side) string { return f.file("git-unrefreshed-" + string(of)) }

// contentFor returns what replaces a side's index, or nil if that says the same already.
func (r *run) contentFor(ctx context.Context, change indexChange, index *gitops.Index, target indexFile) (content []byte, err error) {
	if r.Remote == nil {
		return index.Content()
	}
	var there *gitops.Index
	if target.digest() != "" && !change.merge { // a merged index is the host's own
		there, _ = r.check(ctx, change.to) // one that can't be read has nothing to keep
	}
	same := false
	if there == nil {
		content, err = index.Content()
	} else {
		content, same, err = index.ContentFor(there, target.Modified)
	}
	if err != nil || same {
		return nil, err
	}
	return content, safefs.Touch(r.unrefreshedFile(change.to))
}

// RefreshIndexes has git note the files' sizes and times in each index that a sync has written. Call it once the files have followed.
// refreshInside does that in the container. A failure only leaves the work to the next `git status`.
func (f Folder) RefreshIndexes(ctx context.Context, refreshInside func()) {
	if os.Remove(f.unrefreshedFile(inContainer)) == nil {
		refreshInside()
	}
	if os.Remove(f.unrefreshedFile(onHost)) != nil {
		return
	}
	checkout, err := f.Worktree.Checkout()
	if err == nil && checkout.GitDir != "" {
		if checkout, err = f.Worktree.Repo.Harden(ctx, checkout); err == nil {
			_ = checkout.RefreshIndex(ctx)
		}
	}
}
