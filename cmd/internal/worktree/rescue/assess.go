package rescue

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"fr/gitops"
	"fr/state/safefs"
)

// Options tell Assess what it can't learn from the worktree.
type Options struct {
	// Private is what the container's git folder holds, which is deleted together with the worktree.
	Private Private
	// Disposable reports whether an ignored or untracked file needs no saving. It may be nil.
	Disposable func(path string) bool
	// OnlyHistory leaves out the worktree's files and index, which git may be unable to read.
	OnlyHistory bool
	// Glance finds only the uncommitted changes, which is quicker. The result is not fit for Save.
	Glance bool
	// EveryEdit makes Loss.Edited cover the files that match their commit too.
	EveryEdit bool
}

// Private is the work that only a container's git folder holds.
type Private struct {
	gitops.Tips
	// GitDir is the worktree's own part of that folder, in which git keeps the submodules that were cloned in the container, or "".
	GitDir string
}

// Assess finds what removing a linked worktree would lose, and changes nothing. The worktree's folder may be missing.
// If the checkout has no GitDir, every file counts as uncommitted.
func Assess(ctx context.Context, repo *gitops.Repo, checkout gitops.Checkout, options Options) (Loss, error) {
	a := &assessment{
		worktree: checkout, options: options, loss: Loss{dir: checkout.Dir}, visited: map[string]bool{}, omitted: map[Omission]bool{},
	}
	present, err := safefs.Exists(checkout.Dir)
	if err != nil {
		return Loss{}, err
	}
	if checkout.GitDir != "" {
		err = a.addRegistered(ctx, repo, present)
	} else {
		err = a.addUnregistered(ctx, repo, present)
	}
	if err != nil {
		return Loss{}, err
	}
	a.chooseIgnored()
	slices.SortStableFunc(a.loss.Nested, func(a, b Nested) int { return strings.Compare(a.Path, b.Path) })
	return a.loss, nil
}

func (o Options) isDisposable(name string) bool { return o.Disposable != nil && o.Disposable(name) }

// assessment is the state of one call of Assess. In its methods, a parameter named at is the folder of a repository,
// relative to the worktree, and "." for the worktree itself.
type assessment struct {
	worktree gitops.Checkout
	options  Options
	loss     Loss
	ignored  []ignoredFile
	// visited has the git folders of the nested repositories seen so far.
	visited map[string]bool
	omitted map[Omission]bool
	// saveOnly is the Work.SaveOnly of the repository that is being assessed.
	saveOnly bool
}

// addRegistered assesses a worktree that git knows. present says whether its folder exists.
func (a *assessment) addRegistered(ctx context.Context, repo *gitops.Repo, present bool) (err error) {
	a.loss.Work = Work{checkout: a.worktree}
	if !a.options.OnlyHistory {
		if a.loss.Work, err = a.findUncommitted(ctx, a.worktree, ".", present); err != nil {
			return err
		}
		if err := a.addGitEntry(ctx); err != nil {
			return err
		}
	}
	if !a.options.Glance {
		tips, err := a.worktree.WorktreeTips(ctx)
		if err != nil {
			return err
		}
		if err := a.addLostCommits(ctx, repo, tips); err != nil {
			return err
		}
	}
	if dir := a.options.Private.GitDir; dir != "" {
		if err := a.addSubmoduleHistories(ctx, gitops.Checkout{GitDir: dir}, "."); err != nil {
			return err
		}
	}
	return a.addSubmoduleHistories(ctx, a.worktree, ".")
}

// addUnregistered assesses a worktree that git no longer knows. The stash in the container's git folder may still exist.
func (a *assessment) addUnregistered(ctx context.Context, repo *gitops.Repo, present bool) (err error) {
	if present {
		a.loss.Changes, err = a.addLooseFiles(".")
	}
	if err != nil || len(a.options.Private.Named)+len(a.options.Private.Incidental) == 0 {
		return err
	}
	return a.addLostCommits(ctx, repo, gitops.Tips{})
}

// addLostCommits records those of the worktree's tips and the private ones that no branch or tag reaches.
func (a *assessment) addLostCommits(ctx context.Context, repo *gitops.Repo, tips gitops.Tips) error {
	tips.Named, tips.Incidental = append(tips.Named, a.options.Private.Named...), append(tips.Incidental, a.options.Private.Incidental...)
	unheld, err := repo.Store().Unheld(ctx, commitsOf(tips.Named, tips.Incidental), nil, true)
	a.loss.Commits, a.loss.Incidental = selectLostTips(tips, unheld)
	return err
}

// findUncommitted returns the uncommitted work of one repository. It also records the repository's files to save, and
// assesses every repository inside it.
func (a *assessment) findUncommitted(ctx context.Context, checkout gitops.Checkout, at string, present bool) (work Work, err error) {
	work.checkout, work.SaveOnly = checkout, a.saveOnly
	if work.Operation, err = checkout.Unfinished(); err != nil {
		return work, err
	}
	if !present {
		staged, err := stagedIn(ctx, checkout)
		for _, name := range staged.Names() {
			work.Changes = append(work.Changes, gitops.Change{Path: path.Join(at, name), Kind: gitops.Modified})
		}
		return work, err
	}
	survey, err := checkout.Survey(ctx)
	if err != nil {
		return work, err
	}
	for _, change := range survey.Changes {
		change.Path = joinKeepingSlash(at, change.Path)
		if change.Kind == gitops.Untracked && a.options.isDisposable(change.Path) {
			continue
		}
		if change.Kind == gitops.Untracked && a.saveOnly { // tools leave whole environments in their clones
			survey.Ignored = append(survey.Ignored, strings.TrimPrefix(change.Path, at+"/"))
			continue
		}
		work.Changes = append(work.Changes, change)
		a.noteEdit(&a.loss.Edited, change.Path)
		if a.checkReadable(change.Path) {
			a.loss.files = append(a.loss.files, change.Path)
		}
	}
	inner, rebuildables, err := a.findIgnoredAndNested(at, survey)
	if err != nil {
		return work, err
	}
	for _, name := range rebuildables {
		if err := a.addGenerated(ctx, name); err != nil {
			return work, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(inner)) {
		// Otherwise it is in a tracked folder, whose files the outer repository answers for.
		relative := strings.TrimPrefix(name, at+"/")
		separate := inner[name].ignored || slices.Contains(survey.Submodules, relative) ||
			slices.Contains(survey.Changes, gitops.Change{Path: relative + "/", Kind: gitops.Untracked})
		if err := a.addNested(ctx, inner[name].Checkout, name, a.saveOnly || !separate); err != nil {
			return work, err
		}
	}
	for _, name := range survey.Submodules {
		name = path.Join(at, name)
		if _, checkedOut := inner[name]; checkedOut {
			continue
		}
		// git reports nothing in the folder of a submodule that is not checked out.
		loose, err := a.addLooseFiles(name)
		if err != nil {
			return work, err
		}
		if len(loose) > 0 {
			a.loss.Nested = append(a.loss.Nested, Nested{Path: name, Work: Work{Changes: loose, SaveOnly: a.saveOnly}})
		}
	}
	return work, nil
}

// joinKeepingSlash is like path.Join, but keeps the final slash of a folder's name.
func joinKeepingSlash(dir, name string) string { return strings.TrimPrefix(dir+"/"+name, "./") }

// selectLostTips returns the tips that are in unheld, each commit once. It drops an incidental tip that is the ancestor
// of another unheld commit, since saving that commit saves it too.
func selectLostTips(tips gitops.Tips, unheld map[gitops.OID][]gitops.OID) (named, incidental []gitops.Tip) {
	covered := map[gitops.OID]bool{}
	keep := func(candidates []gitops.Tip) (kept []gitops.Tip) {
		for _, tip := range candidates {
			if _, lost := unheld[tip.ID]; lost && !covered[tip.ID] {
				covered[tip.ID] = true
				kept = append(kept, tip)
			}
		}
		return kept
	}
	named = keep(tips.Named)
	for _, parents := range unheld {
		for _, parent := range parents {
			covered[parent] = true
		}
	}
	return named, keep(tips.Incidental)
}

func commitsOf(lists ...[]gitops.Tip) []gitops.OID {
	var ids []gitops.OID
	for _, tip := range slices.Concat(lists...) {
		ids = append(ids, tip.ID)
	}
	return ids
}
