package rescue

import (
	"context"
	"maps"
	"path"
	"slices"

	"fr/gitops"
	"fr/state/safefs"
)

// addSubmoduleHistories assesses the submodules that are not checked out, but whose repositories are in owner's git folder.
func (a *assessment) addSubmoduleHistories(ctx context.Context, owner gitops.Checkout, at string) error {
	modules, err := owner.Modules()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		if !a.visited[safefs.RealPath(modules[name].GitDir)] {
			if err := a.addNested(ctx, modules[name], path.Join(at, name), a.saveOnly); err != nil {
				return err
			}
		}
	}
	return nil
}

// addNested assesses a submodule or another repository inside the worktree.
func (a *assessment) addNested(ctx context.Context, checkout gitops.Checkout, at string, saveOnly bool) error {
	defer func(outer bool) { a.saveOnly = outer }(a.saveOnly)
	a.saveOnly = saveOnly
	a.visited[safefs.RealPath(checkout.GitDir)] = true
	work, err := a.findUncommitted(ctx, checkout, at, checkout.Dir != "")
	if err != nil {
		return err
	}
	if a.worktree.Encloses(checkout) || (gitops.Checkout{GitDir: a.options.Private.GitDir}).Encloses(checkout) {
		if err = a.addOwnHistory(ctx, &work); err == nil {
			err = a.addSubmoduleHistories(ctx, checkout, at)
		}
	} else {
		err = a.addForeign(ctx, &work, at)
	}
	if work.Unsaved() || len(work.Changes)+len(work.Incidental) > 0 {
		a.loss.Nested = append(a.loss.Nested, Nested{Path: at, Work: work})
	}
	return err
}

// addOwnHistory finds the commits that no remote has, in a repository that is deleted with the worktree.
func (a *assessment) addOwnHistory(ctx context.Context, work *Work) error {
	if a.options.Glance {
		return nil
	}
	tips, fetched, err := work.checkout.RepositoryTips(ctx)
	if err != nil {
		return err
	}
	unheld, err := work.checkout.Unheld(ctx, commitsOf(tips.Named, tips.Incidental), fetched, false)
	work.Commits, work.Incidental = selectLostTips(tips, unheld)
	return err
}

// addForeign handles a checkout whose repository is elsewhere, and so stays. If it is a linked worktree, git will forget it once its folder
// is gone, and with it the commits that are on no branch. Any other repository that a .git file names is not read, since a container can
// write that file.
func (a *assessment) addForeign(ctx context.Context, work *Work, at string) error {
	checkout := work.checkout
	work.checkout = gitops.Checkout{}
	if checkout.Dir == "" {
		return nil
	}
	a.loss.ForeignWorktrees = append(a.loss.ForeignWorktrees, at)
	commonDir := gitops.Registrar(checkout.Dir)
	if commonDir == "" || a.options.Glance {
		return nil
	}
	if reason, locked, err := checkout.Lock(); err != nil {
		return err
	} else if locked {
		a.loss.Locks = append(a.loss.Locks, Lock{Path: at, Reason: reason})
	}
	tips, err := checkout.WorktreeTips(ctx)
	if err != nil {
		return err
	}
	unheld, err := gitops.At(commonDir).Store().Unheld(ctx, commitsOf(tips.Named, tips.Incidental), nil, true)
	work.Commits, work.Incidental = selectLostTips(tips, unheld)
	if len(unheld) > 0 || len(work.Changes) > 0 {
		work.checkout = checkout
	}
	return err
}

// addGitEntry assesses a repository that has taken the place of the worktree's .git file, as after `rm .git; git init`. If it is too
// damaged for git, its files are saved.
func (a *assessment) addGitEntry(ctx context.Context) error {
	own, err := a.worktree.Nested(".")
	if err == nil && safefs.RealPath(own.GitDir) == safefs.RealPath(a.worktree.GitDir) {
		return nil
	}
	if err != nil || !own.IsRepository() || !(gitops.Checkout{Dir: a.worktree.Dir}).Encloses(own) {
		return a.addIgnoredFolder(".git")
	}
	own.Dir = "" // the files are the worktree's
	return a.addNested(ctx, own, ReplacedGit, false)
}

// addGenerated assesses the repositories in a rebuildable folder. A tool cloned them, but someone may have worked in them since.
func (a *assessment) addGenerated(ctx context.Context, dir string) error {
	if a.options.Glance {
		return nil
	}
	checkouts, gitDirs := a.findRepositories(dir)
	for _, name := range slices.Sorted(maps.Keys(checkouts)) {
		if err := a.addNested(ctx, checkouts[name], name, true); err != nil {
			return err
		}
	}
	for _, name := range gitDirs {
		if err := a.addIgnoredFolder(name); err != nil {
			return err
		}
	}
	return nil
}
