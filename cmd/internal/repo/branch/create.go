package branch

import (
	"context"

	"fr/gitops"
)

// Create creates the branch as the plan says. The caller must hold the git lock.
func Create(ctx context.Context, repo *gitops.Repo, branch string, plan Plan) error {
	// Set the upstream first. If fr were killed in between, the next run would reuse a branch that lacks its upstream.
	var err error
	switch plan.Kind {
	case Reused:
		return nil
	case Tracked:
		err = repo.Track(ctx, branch)
	case Copied:
		err = repo.TrackRef(ctx, branch, plan.remote, plan.ref)
	case Fresh:
		err = dropLeftoverUpstream(ctx, repo, branch)
	}
	if err != nil {
		return err
	}
	return repo.CreateBranch(ctx, branch, plan.Commit, plan.From)
}

func dropLeftoverUpstream(ctx context.Context, repo *gitops.Repo, branch string) error {
	if upstream, err := repo.TrackedRef(ctx, branch); err != nil || upstream == "" {
		return err
	}
	return repo.Untrack(ctx, branch)
}

// Undo reverses Create, even if Create was interrupted. It keeps a branch that has moved since.
func Undo(ctx context.Context, repo *gitops.Repo, branch string, plan Plan) error {
	if plan.Kind == Reused {
		return nil
	}
	// Resolving the name would not do: on a disk that ignores case, it may find a branch of another spelling.
	known, err := repo.Branches(ctx)
	tip := known.Local[branch]
	if err != nil || (tip != "" && tip != plan.Commit) {
		return err
	}
	if tip != "" {
		if err := repo.DeleteBranch(ctx, branch, tip); err != nil {
			return err
		}
	}
	return dropLeftoverUpstream(ctx, repo, branch)
}
