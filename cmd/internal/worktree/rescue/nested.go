package rescue

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"fr/cmd/internal/worktree"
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
		if err = a.addOwnHistory(ctx, &work, at); err == nil {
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
func (a *assessment) addOwnHistory(ctx context.Context, work *Work, at string) error {
	if a.options.Glance {
		return nil
	}
	tips, fetched, err := work.checkout.RepositoryTips(ctx)
	if err != nil {
		return err
	}
	unheld, err := work.checkout.Unheld(ctx, commitsOf(tips.Named, tips.Incidental), fetched, false)
	if a.saveOnly { // a tool may have checked out a tag that is on no branch
		tips.Named = slices.DeleteFunc(tips.Named, func(named gitops.Tip) bool {
			return slices.ContainsFunc(tips.Incidental, func(tag gitops.Tip) bool {
				return tag.ID == named.ID && strings.HasPrefix(tag.Name, "refs/tags/")
			})
		})
	}
	work.Commits, work.Incidental = selectLostTips(tips, unheld)
	return errors.Join(err, a.addDependents(work.checkout, at))
}

// addDependents finds the worktrees that a nested repository has outside this one. Deleting it would break them, and lose what they stage.
func (a *assessment) addDependents(nested gitops.Checkout, at string) error {
	linked, err := gitops.At(nested.GitDir).LinkedWorktrees()
	for _, dir := range slices.Sorted(maps.Keys(linked)) {
		if _, inside := safefs.Within(a.worktree.Dir, dir); !inside && linked[dir].IsLinkedFromFolder() {
			a.loss.Obstacles = append(a.loss.Obstacles, worktree.Obstacle{
				Kind: worktree.NotOwned, Detail: "the checkout at " + dir + " needs the repository at " + at + " in it",
				Cure: "remove that checkout with `git worktree remove`, or move the repository out",
			})
		}
	}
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
		a.loss.Obstacles = append(a.loss.Obstacles, worktree.LockObstacle("the worktree at "+at+" in it", checkout.Dir, reason))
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
		if a.addNested(ctx, checkouts[name], name, true) != nil { // it is too damaged for git, so its files are saved as they are
			gitDirs = append(gitDirs, name)
		}
	}
	for _, name := range gitDirs {
		if err := a.addIgnoredFolder(name); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
