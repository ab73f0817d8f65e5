package workspace

import (
	"context"
	"slices"
	"strings"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/repo/upstream"
	"fr/gitops"
	"fr/state"
)

// noteParent records in a new workspace's draft which branch it is stacked on, if any.
func (w *Workspace) noteParent(ctx context.Context, request Request, plan branch.Plan, draft *state.Record) error {
	if plan.Kind != branch.Fresh || (request.Base == "" && plan.From != "HEAD") {
		return nil
	}
	parent, onUpstream, err := w.branchNamed(ctx, plan.From)
	if err != nil || parent == "" {
		return err
	}
	stacked := state.Record{Branch: request.Branch, Parent: parent, ParentSHA: string(plan.Commit), ParentOnUpstream: onUpstream}
	base, err := upstream.Of(ctx, w.Project).Base(ctx, stacked)
	if err != nil || (!base.Stacked && len(base.Left) == 0) { // it is the default branch
		return err
	}
	draft.Parent, draft.ParentSHA, draft.Grandparents = parent, stacked.ParentSHA, base.Below
	draft.ParentOnUpstream, draft.ParentLasts = onUpstream, len(base.Left) > 0
	if draft.ParentLasts {
		w.Project.Log.Warnf("%s has landed already, but stays the base for the diff, PR and sync of %s", parent, request.Branch)
	}
	return nil
}

// branchNamed returns the branch that a revision names, locally or on origin or the upstream, or else "". onUpstream is set if that is a
// branch of a fork's upstream, or tracks one.
func (w Workspace) branchNamed(ctx context.Context, revision string) (name string, onUpstream bool, err error) {
	ref, err := w.Project.Git.BranchRef(ctx, revision)
	if name, onOrigin := strings.CutPrefix(ref, gitops.OriginRef("")); err != nil || ref == "" || onOrigin {
		return name, false, err
	}
	remote, err := w.Project.Upstream(ctx)
	if err != nil {
		return "", false, err
	}
	isFork := remote != nil && !remote.IsOrigin()
	if name, isLocal := strings.CutPrefix(ref, gitops.LocalRef("")); isLocal {
		remotes, err := w.Project.Remotes(ctx)
		return name, isFork && remotes.Tracked[name] == remote.Branch(name), err
	}
	if isFork && strings.HasPrefix(ref, remote.Branch("").Ref()) {
		return strings.TrimPrefix(ref, remote.Branch("").Ref()), true, nil
	}
	return "", false, nil
}

// Unstack moves the workspaces that are stacked on a landed branch to that branch's own base. It changes only their records. Call it
// before deleting the branch, whose reflog says where their own commits start.
func Unstack(ctx context.Context, p *repo.Project, landedBranch string) error {
	listing, err := p.Store.List()
	if err != nil {
		return err
	}
	lookup := upstream.Of(ctx, p, landedBranch)
	for _, record := range slices.DeleteFunc(listing.Records, func(r state.Record) bool { return r.Parent != landedBranch }) {
		if err := SyncBranch(ctx, p, record.Branch); err != nil {
			return err
		}
		base, err := lookup.ConfirmedBase(ctx, record)
		if err != nil {
			return err
		}
		if !slices.Contains(base.Left, upstream.FormerParent{Branch: landedBranch, Landed: true}) {
			continue // it had no work of its own, or is a lasting base such as develop
		}
		if dropped, err := lookup.Dropped(ctx, base); err != nil {
			return err
		} else if len(dropped) > 0 {
			continue // the child has the last copy of those, and keeps them as it does for any deleted parent
		}
		if _, err := p.Store.Update(ctx, record.Branch, base.Keep); err != nil {
			return err
		}
	}
	return nil
}
