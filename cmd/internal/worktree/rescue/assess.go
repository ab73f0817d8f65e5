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

// Options are what the caller knows beyond the worktree.
type Options struct {
	// ExtraTips are commits held by something else that goes with the worktree: a container's private refs.
	ExtraTips []gitops.Tip
	// Disposable names the ignored and untracked files that need no saving. It may be nil.
	Disposable func(path string) bool
	// OnlyHistory leaves out the worktree's files and index, which git may be unable to read.
	OnlyHistory bool
}

// Assess finds what removing a linked worktree would lose, and changes nothing.
// Its folder may be gone. Without a GitDir, every file counts as uncommitted.
func Assess(ctx context.Context, repo *gitops.Repo, checkout gitops.Checkout, options Options) (Loss, error) {
	a := &assessment{top: checkout, options: options, loss: Loss{dir: checkout.Dir}, visited: map[string]bool{}}
	present, err := safefs.Exists(checkout.Dir)
	if err != nil {
		return Loss{}, err
	}
	if checkout.GitDir != "" {
		err = a.worktree(ctx, repo, present)
	} else {
		err = a.unregistered(ctx, repo, present)
	}
	if err != nil {
		return Loss{}, err
	}
	a.chooseIgnored()
	slices.SortStableFunc(a.loss.Nested, func(a, b Nested) int { return strings.Compare(a.Path, b.Path) })
	return a.loss, nil
}

type assessment struct {
	top     gitops.Checkout
	options Options
	loss    Loss
	ignored []ignoredFile
	// visited has the git folders of the nested repositories seen so far.
	visited map[string]bool
}

func (a *assessment) worktree(ctx context.Context, repo *gitops.Repo, present bool) (err error) {
	work := Work{checkout: a.top}
	if !a.options.OnlyHistory {
		if work, err = a.uncommitted(ctx, a.top, ".", present); err != nil {
			return err
		}
	}
	tips, err := a.top.WorktreeTips(ctx)
	if err != nil {
		return err
	}
	a.loss.Work = work
	if err := a.commits(ctx, repo, tips); err != nil {
		return err
	}
	return a.modules(ctx, a.top, ".")
}

// unregistered is for a worktree that git has forgotten. Its container's stash outlives that.
func (a *assessment) unregistered(ctx context.Context, repo *gitops.Repo, present bool) (err error) {
	if present {
		a.loss.Changes, err = a.strays(".")
	}
	if err != nil || len(a.options.ExtraTips) == 0 {
		return err
	}
	return a.commits(ctx, repo, gitops.Tips{})
}

// commits notes which of the worktree's tips, and of the extra ones, nothing else holds.
func (a *assessment) commits(ctx context.Context, repo *gitops.Repo, tips gitops.Tips) error {
	tips.Named = append(tips.Named, a.options.ExtraTips...)
	unheld, err := repo.Store().Unheld(ctx, commitsOf(tips.Named, tips.Incidental), nil, true)
	a.loss.Commits, a.loss.Incidental = choose(tips, unheld)
	return err
}

// modules finds the submodules that have history but no folder.
func (a *assessment) modules(ctx context.Context, owner gitops.Checkout, at string) error {
	modules, err := owner.Modules()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		if !a.visited[safefs.RealPath(modules[name].GitDir)] {
			if err := a.nested(ctx, modules[name], path.Join(at, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *assessment) nested(ctx context.Context, checkout gitops.Checkout, at string) error {
	a.visited[safefs.RealPath(checkout.GitDir)] = true
	work, err := a.uncommitted(ctx, checkout, at, checkout.Dir != "")
	if err != nil {
		return err
	}
	if !a.top.Encloses(checkout) {
		work.checkout = gitops.Checkout{}
		if checkout.Dir != "" {
			a.loss.Guests = append(a.loss.Guests, at)
		}
	} else {
		tips, fetched, err := checkout.RepositoryTips(ctx)
		if err != nil {
			return err
		}
		unheld, err := checkout.Unheld(ctx, commitsOf(tips.Named, tips.Incidental), fetched, false)
		if err != nil {
			return err
		}
		work.Commits, work.Incidental = choose(tips, unheld)
		if err := a.modules(ctx, checkout, at); err != nil {
			return err
		}
	}
	if work.Unsaved() || len(work.Incidental) > 0 {
		a.loss.Nested = append(a.loss.Nested, Nested{Path: at, Work: work})
	}
	return nil
}

// uncommitted looks at the repository whose folder is at, and at all that lie in it.
func (a *assessment) uncommitted(ctx context.Context, checkout gitops.Checkout, at string, present bool) (work Work, err error) {
	work.checkout = checkout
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
		change.Path = under(at, change.Path)
		if change.Kind == gitops.Untracked && a.options.Disposable != nil && a.options.Disposable(change.Path) {
			continue
		}
		work.Changes = append(work.Changes, change)
		if a.readable(change.Path) {
			a.loss.files = append(a.loss.files, change.Path)
		}
	}
	inner, err := a.explore(at, survey.Ignored)
	if err != nil {
		return work, err
	}
	for _, name := range slices.Sorted(maps.Keys(inner)) {
		if err := a.nested(ctx, inner[name], name); err != nil {
			return work, err
		}
	}
	for _, name := range survey.Submodules {
		name = path.Join(at, name)
		if _, checkedOut := inner[name]; checkedOut {
			continue
		}
		// git looks at nothing in the folder of a submodule that is not checked out.
		strays, err := a.strays(name)
		if err != nil {
			return work, err
		}
		if len(strays) > 0 {
			a.loss.Nested = append(a.loss.Nested, Nested{Path: name, Work: Work{Changes: strays}})
		}
	}
	return work, nil
}

// under is path.Join that keeps a folder's final slash.
func under(dir, name string) string { return strings.TrimPrefix(dir+"/"+name, "./") }

// choose keeps each unheld tip once, and no incidental one that another leads to.
func choose(tips gitops.Tips, unheld map[gitops.OID][]gitops.OID) (named, incidental []gitops.Tip) {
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
