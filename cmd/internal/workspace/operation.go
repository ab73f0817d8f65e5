package workspace

import (
	"context"

	"fr/cmd/internal/refusal"
	"fr/gitops"
)

// CheckNoOperation refuses an action, such as "push", during a rebase, merge or the like. The branch does not have its result yet.
func (w Workspace) CheckNoOperation(ctx context.Context, action string) error {
	checkout, err := w.Project.Checkout(ctx, w.Record)
	if err != nil || checkout.GitDir == "" {
		return err
	}
	operation, err := checkout.Unfinished()
	if err != nil || operation == gitops.NoOperation {
		return err
	}
	refused := refusal.New(refusal.NotFinished, "can't %s %s while a %s is under way", action, w.Record.Branch, operation)
	if operation == gitops.Bisect {
		return refused.Then("run `git bisect reset` in the workspace, then run the command again")
	}
	return refused.Then("run `git %s --continue` or `git %[1]s --abort` in the workspace, then run the command again", operation)
}
