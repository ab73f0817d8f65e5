package agent

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/cleanup/down"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/worktree"
	"fr/gitops"
	"fr/state/safefs"
)

// plainBranchPrefix starts the name of a plain worktree's branch. Claude Code uses the same prefix for its own worktrees.
const plainBranchPrefix = "worktree-"

// createPlain makes a plain worktree, which is one that fr keeps no record of, and returns its folder. A new branch starts
// at the HEAD of the checkout start.
func createPlain(ctx context.Context, p *repo.Project, event harness.Event, start gitops.Checkout) (string, error) {
	branchName := plainBranchPrefix + event.Name
	if err := branch.CheckName(ctx, branchName); err != nil { // this also rejects a name that would lead out of PlainDir
		return "", err
	}
	root, err := p.Root(ctx)
	if err != nil {
		return "", err
	}
	dir := safefs.RealPath(filepath.Join(root, location.PlainDir, event.Name))
	lock, err := p.Store.LockPlainWorktree(ctx, dir)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	if gitops.Registrar(dir) == p.Git.CommonDir { // the worktree exists already
		return dir, finishPlain(ctx, p, dir, gitops.Checkout.Repopulate)
	}
	if present, _ := safefs.Exists(dir); !present { // an interrupted removal may have left it registered
		if err := removePlainLocked(ctx, p, dir); err != nil {
			return "", err
		}
	}
	err = p.Store.WithGitLock(ctx, func() error {
		if err := p.Git.Exclude("/" + location.PlainDir + "/"); err != nil {
			return err
		}
		return ensureBranch(ctx, p, branchName, start)
	})
	if err != nil {
		return "", err
	}
	if err = p.WorktreeAt(dir).AddOnBranch(ctx, branchName, worktree.UnfinishedLock); err == nil {
		if err = finishPlain(ctx, p, dir, gitops.Checkout.Populate); err != nil {
			_ = p.WorktreeAt(dir).Remove(context.WithoutCancel(ctx)) // the first error is the one to report
		}
	}
	if err != nil {
		_ = deleteUnusedBranch(context.WithoutCancel(ctx), p, branchName)
		return "", err
	}
	return dir, nil
}

// finishPlain writes the files of a plain worktree that is still locked as unfinished, and then unlocks it.
func finishPlain(ctx context.Context, p *repo.Project, dir string, populate func(gitops.Checkout, context.Context) error) error {
	checkout, err := p.WorktreeAt(dir).Checkout()
	if err != nil {
		return err
	}
	if reason, _, err := checkout.Lock(); err != nil || worktree.LockReason(reason) != worktree.UnfinishedLock {
		return err
	}
	if err := populate(checkout, ctx); err != nil {
		return err
	}
	if err := workspace.AddIncluded(ctx, p, checkout); err != nil {
		return err
	}
	return checkout.Unlock()
}

// ensureBranch creates a branch at the HEAD of start, unless it exists.
func ensureBranch(ctx context.Context, p *repo.Project, name string, start gitops.Checkout) error {
	known, err := p.Git.Branches(ctx)
	if err != nil {
		return err
	}
	if err := branch.CheckFree(name, known, p.Git.Store().Spelling()); err != nil || known.Local[name] != "" {
		return err
	}
	head, err := start.Head(ctx)
	if err != nil {
		return err
	} else if head == "" {
		return refusal.New(refusal.BadBase, "the repository has no commit to start a worktree from").Then("commit something first")
	}
	return p.Git.CreateBranch(ctx, name, head, "HEAD")
}

// removePlain removes a plain worktree unless that would lose work, and then its branch if it was never used.
// If the folder is gone already, it finishes an interrupted removal.
func removePlain(ctx context.Context, p *repo.Project, dir string) error {
	lock, err := p.Store.LockPlainWorktree(ctx, dir)
	if err != nil {
		return err
	}
	defer lock.Release()
	return removePlainLocked(ctx, p, dir)
}

func removePlainLocked(ctx context.Context, p *repo.Project, dir string) error {
	checkout, err := p.WorktreeAt(dir).Checkout()
	if err != nil {
		return err
	} else if checkout.GitDir == "" {
		present, err := safefs.Exists(dir)
		if present {
			err = fmt.Errorf("%s stays, because git does not know it as a worktree", dir)
		}
		return err // nil for a hook that is registered twice, and so runs twice
	}
	branch, err := checkout.Branch(ctx)
	if err != nil {
		return err
	}
	if err := down.RemovePlain(ctx, p, checkout, branch); err != nil || !strings.HasPrefix(branch, plainBranchPrefix) {
		return err
	}
	return deleteUnusedBranch(ctx, p, branch)
}

// deleteUnusedBranch deletes a branch that has not moved since it was created, is not checked out, and is contained in
// another branch. Otherwise each subagent would leave a branch behind.
func deleteUnusedBranch(ctx context.Context, p *repo.Project, branch string) error {
	return p.Store.WithGitLock(ctx, func() error {
		reflog, err := p.Git.Reflog(ctx, branch)
		if err != nil || len(reflog) != 1 || reflog[0].Message != gitops.CreatedFrom+"HEAD" {
			return err
		}
		worktrees, err := p.Git.Worktrees(ctx)
		if err != nil || slices.ContainsFunc(worktrees, func(w gitops.Worktree) bool { return w.Branch == branch }) {
			return err
		}
		branches, err := p.Git.Branches(ctx)
		if err != nil {
			return err
		}
		delete(branches.Local, branch)
		tip, otherTips := reflog[0].To, slices.Collect(maps.Values(branches.Local))
		if unique, err := p.Git.Store().Unheld(ctx, []gitops.OID{tip}, otherTips, false); err != nil || len(unique) > 0 {
			return err
		}
		return p.Git.DeleteBranch(ctx, branch, tip)
	})
}
