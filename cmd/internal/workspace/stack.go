package workspace

import (
	"context"

	"fr/cmd/internal/repo/branch"
	"fr/state"
)

// noteParent records in a new workspace's draft which branch it is stacked on, if any.
func (w *Workspace) noteParent(ctx context.Context, request Request, plan branch.Plan, draft *state.Record) error {
	if plan.Kind != branch.Fresh || request.Base == "" {
		return nil
	}
	tip, err := w.Project.Git.BranchTip(ctx, request.Base)
	if tip != "" {
		draft.Parent, draft.ParentSHA = request.Base, string(plan.Commit)
	}
	return err
}
