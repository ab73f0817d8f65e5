package checkpoint

import (
	"context"
	"maps"
	"os"
	"slices"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

// Comparison is the files of a checkpoint and those of the present, in a scratch repository that the caller must close.
type Comparison struct {
	Trial *gitops.Trial
	// Then is a commit, and Now is a tree.
	Then, Now gitops.OID
}

// Compare reads the present files, and records nothing. Unless exact is set, it leaves out those that an automatic checkpoint would.
func (s Store) Compare(ctx context.Context, id ID, exact bool) (_ Comparison, err error) {
	checkout, err := s.openCheckout(ctx)
	if err != nil {
		return Comparison{}, err
	}
	s.w.SyncGitOrWarn(ctx)
	lock, err := s.lock(ctx)
	if err != nil {
		return Comparison{}, err
	}
	defer lock.Release()
	then, err := s.openTarget(ctx, id)
	if err != nil {
		return Comparison{}, err
	}
	defer func() {
		if err != nil {
			then.trial.Close()
		}
	}()
	options := readOptions{also: then.all.Names(), without: slices.Concat(then.LeftOut, then.Nested)}
	if !exact {
		options.limits = automaticLimits
	}
	present, err := s.read(ctx, checkout, options)
	if err != nil {
		return Comparison{}, err
	}
	defer present.Close()
	if unknown := slices.Compact(slices.Sorted(slices.Values(slices.Concat(then.LeftOut, present.LeftOut)))); len(unknown) > 0 {
		s.w.Project.Log.Noticef("not compared, because they are too large or can't be read: %s", shortList(unknown))
	}
	files, rules := present.files(present.committedFiles()), s.file("rules")
	if err := os.RemoveAll(rules); err != nil {
		return Comparison{}, err
	}
	defer func() { _ = os.RemoveAll(rules) }()
	if err := s.dropIgnored(ctx, checkout, then, files, rules); err != nil {
		return Comparison{}, err
	}
	isUnknown := within(present.LeftOut)
	maps.DeleteFunc(then.all, func(name string, _ gitops.Entry) bool { return isUnknown(name) })

	// Both commits are built from objects that git has, but for the files that have changed since.
	scratch := then.trial.Store()
	before, err := scratch.Import(ctx, "refs/then", "", func(gitops.Importer) (map[string]gitops.Entry, error) { return then.all, nil })
	if err != nil {
		return Comparison{}, s.refuseDamaged(id, err)
	}
	after, err := present.tree.Store(ctx, scratch, "refs/now", snapshot.Commit{ID: before, Files: then.all}, files)
	if err != nil {
		return Comparison{}, err
	}
	trees, err := then.trial.Trees(ctx, after.ID)
	return Comparison{Trial: then.trial, Then: before, Now: trees[after.ID]}, err
}
