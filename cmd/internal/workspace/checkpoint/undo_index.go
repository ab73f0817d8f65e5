package checkpoint

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"fr/gitops"
)

// indexPlan has the entries that each path gets, for the paths at which the index changes.
type indexPlan map[string][]gitops.Indexed

func (u *undoer) planIndex(present *reading) indexPlan {
	from, to := present.index(present.committedFiles()), u.target.index(u.target.committed)
	plan := indexPlan{}
	for _, side := range []map[string][]gitops.Indexed{from, to} {
		for name := range side {
			if !slices.Equal(from[name], to[name]) {
				plan[name] = to[name]
			}
		}
	}
	return plan
}

func submoduleWarnings(plan indexPlan) []string {
	submodules := slices.DeleteFunc(slices.Sorted(maps.Keys(plan)), func(name string) bool {
		return len(plan[name]) == 0 || plan[name][0].Mode != gitops.ModeSubmodule
	})
	if len(submodules) == 0 {
		return nil
	}
	return []string{"the index has another commit for the submodule " + shortList(submodules) +
		", whose files stay as they are; run `git submodule update --init --recursive` in the workspace"}
}

// dropSparseFlags takes the flags of a sparse checkout that has since been turned off out of the target, since git would no longer clear
// them by itself. It notes their files, of which the target has no copy.
func (u *undoer) dropSparseFlags(ctx context.Context) error {
	if !u.checkout.MayBeSparse() {
		return nil
	} else if isSparse, err := u.checkout.IsSparse(ctx); isSparse || err != nil {
		return err
	}
	for _, p := range u.target.Index {
		if len(p.Stages) == 1 && p.Stages[0].Skipped && !u.target.all[string(p.Path)].Exists() {
			p.Stages[0].Skipped, u.unhidden = false, append(u.unhidden, p.Path)
		}
	}
	return nil
}

// admitStaged gives the repository back the staged blobs that it has pruned.
func (u *undoer) admitStaged(ctx context.Context, scratch string) error {
	repository := u.w.Project.Git.Store()
	missing, err := repository.Missing(ctx, stagedBlobs(u.target.Index))
	if err != nil {
		return err
	}
	ids := slices.Collect(maps.Keys(missing))
	if u.w.Project.Git.IsPartial() { // it can fetch those that it never had
		ids = slices.DeleteFunc(ids, func(id gitops.OID) bool { return u.objects().Size(id) == 0 })
	}
	if len(ids) == 0 {
		return nil
	}
	pack := filepath.Join(scratch, "staged.pack")
	if err := u.target.trial.Store().WritePack(ctx, pack, ids, nil); err != nil {
		return u.refuseDamaged(u.target.record.ID, err)
	}
	return repository.AddPack(ctx, pack)
}
