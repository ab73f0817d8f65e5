package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/worktree"
	"fr/cmd/internal/worktree/superpowers"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// checkOut creates the branch if the plan says so, adds its worktree and checks out the files.
func (w *Workspace) checkOut(ctx context.Context, plan branch.Plan) error {
	if err := errors.Join(w.writeLocator(gitops.Checkout{}), w.Runtime().Touch()); err != nil {
		return fmt.Errorf("create the workspace's runtime folder: %w", err)
	}
	createBranch := func() error { return branch.Create(ctx, w.Project.Git, w.Record.Branch, plan) }
	if err := w.Project.Store.WithGitLock(ctx, createBranch); err != nil {
		return fmt.Errorf("create the branch: %w", err)
	}
	if err := w.Worktree().AddOnBranch(ctx, w.Record.Branch, worktree.WorkspaceLock); err != nil {
		return fmt.Errorf("add the worktree: %w", err)
	}
	checkout, err := w.Project.Checkout(ctx, w.Record)
	if err != nil {
		return err
	} else if checkout.GitDir == "" {
		return fmt.Errorf("git has no worktree at %s after adding it", checkout.Dir)
	}
	if isFork, err := w.fillFork(ctx, checkout); isFork || err != nil {
		return err
	}
	return checkout.Populate(ctx)
}

// repair recreates whatever is missing from the checkout of a workspace that has a record.
func (w *Workspace) repair(ctx context.Context, request Request) error {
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
	case !vacant && isFolder(filepath.Join(checkout.Dir, ".git")):
		return refusal.New(refusal.NoWorktree, "a repository has replaced the .git file of the worktree at %s", checkout.Dir).
			Then("move its .git folder elsewhere, where you can fetch its commits from it, then run `%s` again", w.CommandLine("up"))
	case !vacant && !w.Record.Pending:
		return errors.Join(checkout.Relink(), w.writeLocatorAndMarker(ctx, checkout))
	case !w.Record.Pending:
		p.Log.Noticef("the worktree of %s was deleted; making it again", w.Record.Branch)
		// The existing container has the deleted folder mounted and would not see the new one, so it must be replaced.
		begin := func(r *state.Record) { r.Pending, r.Template = true, "" } // a fork too is made again from its branch
		if err := errors.Join(w.container().NoteNewWorktree(), w.updateRecord(ctx, begin), w.container().Forget()); err != nil {
			return err
		}
	}
	if checkout.GitDir == "" {
		err = w.checkOutAgain(ctx, request)
	} else if err = checkout.Relink(); err == nil {
		var isFork bool
		if isFork, err = w.fillFork(ctx, checkout); !isFork && err == nil {
			err = checkout.Repopulate(ctx)
		}
	}
	if err != nil {
		return err
	}
	return w.finishCheckout(ctx)
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// checkOutAgain adds the worktree of a workspace that has a record, but that git no longer knows.
func (w *Workspace) checkOutAgain(ctx context.Context, request Request) error {
	plan, err := w.planBranch(ctx, request)
	if err != nil {
		return err
	}
	if _, err := w.checkBranchFree(ctx, request, plan); err != nil {
		return err
	}
	if plan.Kind != branch.Reused {
		if err := w.updateRecord(ctx, func(r *state.Record) { r.BaseSHA = string(plan.Commit) }); err != nil {
			return err
		}
	}
	if err := w.Worktree().ClearRemains(ctx); err != nil {
		return err
	}
	w.reportBase(plan)
	return w.checkOut(ctx, plan)
}

// finishCheckout adds what `git worktree add` does not: the marker, submodules, preserved files and included ignored
// files. A fork gets only the marker, since it has what its source had. Then it clears the record's Pending flag.
func (w *Workspace) finishCheckout(ctx context.Context) error {
	p := w.Project
	checkout, err := p.Checkout(ctx, w.Record)
	if err != nil {
		return err
	}
	if err := w.writeLocatorAndMarker(ctx, checkout); err != nil {
		return fmt.Errorf("mark the worktree as a workspace: %w", err)
	}
	finish := func(r *state.Record) { r.Pending = false }
	if w.isFilledFork() {
		return w.updateRecord(ctx, finish)
	}
	if err := w.addSubmodules(ctx, checkout); err != nil {
		return fmt.Errorf("add the submodules: %w", err)
	}
	if err := superpowers.Restore(ctx, p.Git, checkout, w.Record, p.Log); err != nil {
		return fmt.Errorf("restore the preserved files: %w", err)
	}
	if err := w.addIncludedIfTrusted(ctx, checkout); err != nil {
		return fmt.Errorf("copy the files that .worktreeinclude names: %w", err)
	}
	return w.updateRecord(ctx, finish)
}

// writeLocatorAndMarker writes the two files that identify a checkout as this workspace's: the locator in the runtime
// folder, and the marker in the checkout itself.
func (w *Workspace) writeLocatorAndMarker(ctx context.Context, checkout gitops.Checkout) error {
	marker := state.NewMarker(checkout.Dir, w.Record.Branch, w.Record.Mode(), w.Record.CreatedAt)
	return errors.Join(w.writeLocator(checkout), writeMarker(ctx, w.Project, marker))
}

func (w *Workspace) writeLocator(checkout gitops.Checkout) error {
	return w.Runtime().SetLocator(state.Locator{
		GitCommonDir: w.Project.Git.CommonDir, GitDir: checkout.GitDir, Worktree: w.Worktree().MadeAt(), Branch: w.Record.Branch,
	})
}

// updateRecord changes the stored record, and on success w.Record too.
func (w *Workspace) updateRecord(ctx context.Context, change func(*state.Record)) error {
	record, err := w.Project.Store.Update(ctx, w.Record.Branch, change)
	if err == nil {
		w.Record = record
	}
	return err
}
