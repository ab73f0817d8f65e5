package down

import (
	"context"
	"errors"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
	"fr/state"
)

// Choice is what one `down` acts on. All of it is of one repository.
type Choice struct {
	Workspaces []workspace.Workspace
	// Gone has the branches that were named, and that exist but have no workspace. Their records have only a Branch.
	Gone []workspace.Workspace
}

// Named chooses the workspaces of some branches, and says of each name without one that there is nothing to remove.
func Named(ctx context.Context, p *repo.Project, branches []string) (choice Choice, err error) {
	for i, branch := range branches {
		if slices.Contains(branches[:i], branch) {
			continue
		}
		w, err := workspace.ForBranch(p, branch)
		absent, _ := errors.AsType[*refusal.Error](err)
		if err == nil {
			choice.Workspaces = append(choice.Workspaces, w)
			continue
		} else if !workspace.IsAbsent(err) {
			return Choice{}, err
		}
		known, err := p.Git.Branches(ctx)
		if err == nil && known.Local[branch] == "" {
			absent.Message = "there is no workspace named " + branch + ", and no such branch"
		} else {
			choice.Gone = append(choice.Gone, workspace.Workspace{Project: p, Record: state.Record{Branch: branch}})
		}
		reportAbsent(p.Operator, absent)
	}
	return choice, nil
}

func reportAbsent(operator repo.Operator, absent *refusal.Error) {
	operator.Log.Noticef("nothing to remove: %s", absent.Message)
	for _, detail := range absent.Details {
		operator.Log.Detailf("%s", detail)
	}
}

// All chooses the workspaces of a repository that this fr home may remove.
func All(p *repo.Project) (Choice, error) {
	all, err := workspace.List(p)
	all = slices.DeleteFunc(all, func(w workspace.Workspace) bool {
		ownerErr := w.CheckOwner()
		if ownerErr != nil {
			p.Log.Noticef("skipping a workspace: %v", ownerErr)
		}
		return ownerErr != nil
	})
	if err == nil && len(all) == 0 {
		err = refusal.New(refusal.NoWorkspace, "this repository has no workspace")
	}
	return Choice{Workspaces: all}, err
}
