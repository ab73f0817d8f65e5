package upstream

import (
	"cmp"
	"context"
	"slices"

	"fr/gitops"
	"fr/state"
)

// parent is a branch that another is stacked on.
type parent struct {
	branch string
	// name and tip are those of the newer of the local branch and origin's. tip is "" if both are gone.
	name string
	tip  gitops.OID
	// local and pushed are the present tips of those two, and past has the earlier ones.
	local, pushed gitops.OID
	past          []gitops.OID
	// onUpstream is set if a fork's upstream takes the place of origin.
	onUpstream bool
	// lasts is set if it stays a base even though it has landed.
	lasts bool
}

// Parents returns the names of the branches below a workspace's, the nearest first.
func (l *Lookup) Parents(ctx context.Context, record state.Record) ([]string, error) {
	known, err := l.branches()
	if err != nil || record.Parent == "" {
		return nil, err
	}
	parents, err := l.parents(ctx, record, known, Base{})
	return branchesOf(parents), err
}

func branchesOf(parents []parent) (branches []string) {
	for _, parent := range parents {
		branches = append(branches, parent.branch)
	}
	return branches
}

// parents follows the records from a workspace down to bottom. Below a parent that has no workspace, it goes by what was last known.
func (l *Lookup) parents(ctx context.Context, record state.Record, known gitops.Branches, bottom Base) (parents []parent, err error) {
	seen := []string{"", record.Branch, bottom.Branch}
	for !slices.Contains(seen, record.Parent) {
		next, err := l.readParent(ctx, record, known)
		if err != nil || slices.Contains(seen, next.branch) {
			return parents, err
		}
		parents, seen = append(parents, next), append(seen, record.Parent, next.branch)
		if own, err := l.project.Store.Find(next.branch); err == nil && own.Parent != "" {
			record = own
		} else if len(record.Grandparents) > 0 {
			record = state.Record{Parent: record.Grandparents[0], Grandparents: record.Grandparents[1:]}
		}
	}
	return parents, nil
}

func (l *Lookup) readParent(ctx context.Context, child state.Record, known gitops.Branches) (_ parent, err error) {
	git, branch, remote := l.project.Git, child.Parent, gitops.OriginName
	if child.ParentOnUpstream {
		remote = cmp.Or(known.Upstream.Remote, remote)
	}
	if known.Local[branch] == "" {
		renamed, err := git.RenamedTo(ctx, branch)
		if err != nil {
			return parent{}, err
		}
		branch = cmp.Or(renamed, branch)
	}
	local, pushed := known.Local[branch], known.Of(remote).Tips[branch]
	p := parent{
		branch: branch, name: branch, tip: local, local: local, pushed: pushed,
		onUpstream: child.ParentOnUpstream, lasts: child.ParentLasts,
	}
	if local != "" {
		if p.past, err = git.PastTips(ctx, gitops.LocalRef(branch)); err != nil {
			return parent{}, err
		}
	}
	if pushed == "" {
		return p, nil
	}
	copied := gitops.RemoteBranch{Remote: remote, Name: branch}
	pushedBefore, err := git.PastTips(ctx, copied.Ref())
	if err != nil {
		return parent{}, err
	}
	// A commit that the local branch has moved away from is not news, even if it is ahead.
	isNewer := local == "" || (pushed != local && !slices.Contains(p.past, pushed))
	if isNewer && local != "" && !slices.Contains(pushedBefore, local) {
		isNewer, err = git.Descends(ctx, pushed, local)
	}
	if isNewer {
		p.name, p.tip = copied.String(), pushed
	}
	p.past = append(p.past, pushedBefore...)
	return p, err
}
