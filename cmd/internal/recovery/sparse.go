package recovery

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"fr/cmd/internal/recovery/apply"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

// A file outside a sparse checkout exists only in the index, where its skip-worktree flag says that it has not been deleted. Once a
// merge has written such a file, git clears the flag. So it is not enough for a revert to remove the file again.

// refuseSparseDeletions refuses a merge that would delete files which only the source's index has. A merge does not change the index.
func (r *recovery) refuseSparseDeletions(tree *snapshot.Folder, current, wanted snapshot.Files) error {
	deleted := slices.DeleteFunc(snapshot.Differing(current, wanted), func(name string) bool {
		if wanted[name].Exists() {
			return true
		}
		_, err := tree.Lstat(name)
		return !snapshot.IsAbsent(err)
	})
	if len(deleted) == 0 {
		return nil
	}
	return refusal.New(refusal.MergeBlocked, "recovery %s deletes files that are outside the sparse checkout of %s:", r.ID, r.Source).
		Listing(truncate(deleted)...).Then("check them out with `git sparse-checkout add`, then merge with --three-way; "+
		"or run `fr recovery keep %s`", r.ID)
}

// sparseFiles compares the source's index with the files that a merge wrote outside its sparse checkout.
type sparseFiles struct {
	source gitops.Checkout
	// unskipped lists the files whose entries are as before the merge, except that they have lost their flag.
	unskipped []string
	// restaged lists the files whose entries have changed, so that the index no longer has their old content.
	restaged []string
}

func (r *recovery) findSparseFiles(ctx context.Context, journal apply.Journal) (found sparseFiles, err error) {
	written := journal.OnlyIndexed()
	if len(written) == 0 {
		return found, nil
	}
	if found.source, err = r.sourceCheckout(ctx); err != nil {
		return found, err
	}
	listing, err := found.source.List(ctx)
	if err != nil {
		return found, err
	}
	for _, entry := range listing.Index {
		if entry.Stage != "0" || written[entry.Path] != entry.Entry {
			continue
		}
		delete(written, entry.Path)
		if !entry.Skipped {
			found.unskipped = append(found.unskipped, entry.Path)
		}
	}
	found.restaged = written.Names()
	return found, nil
}

// restoreSparseFiles finishes the revert of a merge that wrote outside a sparse checkout.
func (r *recovery) restoreSparseFiles(ctx context.Context, journal apply.Journal, tree *snapshot.Folder) error {
	found, err := r.findSparseFiles(ctx, journal)
	if err != nil {
		return err
	}
	return found.source.SkipOrCheckOut(ctx, slices.DeleteFunc(found.unskipped, func(name string) bool {
		_, err := tree.Lstat(name)
		return !errors.Is(err, fs.ErrNotExist) // the revert leaves a file that someone has changed
	}))
}

// leftOutOfWorktree returns the files of the result that a recreated worktree has only in its index: those that the source's sparse
// checkout leaves out, unless the run has changed them.
func (r *recovery) leftOutOfWorktree(ctx context.Context, result snapshot.Files) (snapshot.Files, error) {
	atStart, err := readIndexState(r.files.sourceIndex())
	if err != nil {
		return nil, err
	}
	leftOut := snapshot.Files{}
	for name, entry := range result {
		if !atStart.skips(name, entry) {
			continue
		}
		if _, err := os.Lstat(filepath.Join(r.Source, name)); errors.Is(err, fs.ErrNotExist) {
			leftOut[name] = entry
		}
	}
	if len(leftOut) == 0 {
		return leftOut, nil
	}
	head, err := snapshot.Load(ctx, r.Git.Store(), r.Head) // the new index is made from it
	maps.DeleteFunc(leftOut, func(name string, entry gitops.Entry) bool { return head.Files[name] != entry })
	return leftOut, err
}
