package workspace

import (
	"context"
	"errors"
	"fmt"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/worktree/superpowers"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// lockReason keeps someone else's `git worktree prune` from unregistering a worktree.
const lockReason = "fr workspace: remove it with `fr isolation down`"

// checkOut makes the branch, if the plan calls for that, and its worktree.
func (w *Workspace) checkOut(ctx context.Context, plan branch.Plan) error {
	if err := errors.Join(w.locate(gitops.Checkout{}), w.Runtime().Touch()); err != nil {
		return err
	}
	createBranch := func() error { return branch.Create(ctx, w.Project.Git, w.Record.Branch, plan) }
	if err := w.Project.Store.WithGitLock(ctx, createBranch); err != nil {
		return err
	}
	if err := w.Worktree().AddOnBranch(ctx, w.Record.Branch, lockReason); err != nil {
		return err
	}
	checkout, err := w.Project.Checkout(ctx, w.Record)
	if err != nil {
		return err
	} else if checkout.GitDir == "" {
		return fmt.Errorf("git has no worktree at %s after adding it", checkout.Dir)
	}
	return checkout.Populate(ctx)
}

// mend brings back whatever is missing of a recorded workspace's checkout.
func (w *Workspace) mend(ctx context.Context, request Request) error {
	p := w.Project
	checkout, err := p.Checkout(ctx, w.Record)
	if err != nil {
		return err
	}
	vacant, err := safefs.IsVacant(checkout.Dir)
	switch {
	case err != nil:
		return err
	case !vacant && checkout.GitDir == "":
		return refusal.New(refusal.NoWorktree, "git no longer knows the worktree at %s, which still holds files", checkout.Dir).
			Then("move that folder aside, run `%s` again, and copy back what you need", w.CommandLine("up"))
	case !vacant && !w.Record.Pending:
		return errors.Join(checkout.Relink(), w.mark(ctx, checkout))
	case !w.Record.Pending:
		p.Log.Noticef("the worktree of %s was deleted; making it again", w.Record.Branch)
		// A container has the deleted folder mounted, not the new one.
		if err := errors.Join(w.update(ctx, func(r *state.Record) { r.Pending = true }), w.container().Forget()); err != nil {
			return err
		}
	}
	if checkout.GitDir == "" {
		err = w.checkOutAgain(ctx, request)
	} else if err = checkout.Relink(); err == nil {
		err = checkout.Repopulate(ctx)
	}
	if err != nil {
		return err
	}
	return w.complete(ctx)
}

func (w *Workspace) checkOutAgain(ctx context.Context, request Request) error {
	plan, err := w.plan(ctx, request)
	if err != nil {
		return err
	}
	if _, err := w.claimBranch(ctx, request, plan); err != nil {
		return err
	}
	if plan.Kind != branch.Reused {
		if err := w.update(ctx, func(r *state.Record) { r.BaseSHA = string(plan.Commit) }); err != nil {
			return err
		}
	}
	w.announce(plan)
	return w.checkOut(ctx, plan)
}

// complete adds to a new checkout what git does not, and records it as whole.
func (w *Workspace) complete(ctx context.Context) error {
	p := w.Project
	checkout, err := p.Checkout(ctx, w.Record)
	if err != nil {
		return err
	}
	if err := w.mark(ctx, checkout); err != nil {
		return err
	}
	if err := w.addSubmodules(ctx, checkout); err != nil {
		return err
	}
	if err := superpowers.Restore(ctx, p.Git, checkout, w.Record, p.Log); err != nil {
		return err
	}
	if err := w.addIncluded(ctx, checkout); err != nil {
		return err
	}
	return w.update(ctx, func(r *state.Record) { r.Pending = false })
}

// mark writes the two files by which a checkout is known as this workspace's.
func (w *Workspace) mark(ctx context.Context, checkout gitops.Checkout) error {
	marker := state.NewMarker(checkout.Dir, w.Record.Branch, w.Record.Mode(), w.Record.CreatedAt)
	return errors.Join(w.locate(checkout), writeMarker(ctx, w.Project, marker))
}

func (w *Workspace) locate(checkout gitops.Checkout) error {
	return w.Runtime().SetLocator(state.Locator{
		GitCommonDir: w.Project.Git.CommonDir, GitDir: checkout.GitDir, Worktree: w.Record.Worktree, Branch: w.Record.Branch,
	})
}

func (w *Workspace) update(ctx context.Context, change func(*state.Record)) error {
	record, err := w.Project.Store.Update(ctx, w.Record.Branch, change)
	if err == nil {
		w.Record = record
	}
	return err
}
