package agent

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/worktree/rescue"
	"fr/gitops"
	"fr/state/safefs"
)

// plainBranchPrefix starts the branch of a plain worktree, as it does when Claude Code makes one itself.
const plainBranchPrefix = "worktree-"

// createPlain makes a worktree that fr keeps no record of, at the HEAD of the checkout that asks for it.
func createPlain(ctx context.Context, p *repo.Project, event harness.Event) (string, error) {
	branchName := plainBranchPrefix + event.Name
	if err := branch.CheckName(ctx, branchName); err != nil { // that also keeps the name within its folder
		return "", err
	}
	root, err := p.Root(ctx)
	if err != nil {
		return "", err
	}
	dir := safefs.RealPath(filepath.Join(root, location.PlainDir, event.Name))
	lock, err := p.Store.LockPlainWorktrees(ctx)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	if gitops.Registrar(dir) == p.Git.CommonDir {
		return dir, nil
	}
	err = p.Store.WithGitLock(ctx, func() error {
		if err := p.Git.Exclude("/" + location.PlainDir + "/"); err != nil {
			return err
		}
		return ensureBranch(ctx, p, branchName)
	})
	if err != nil {
		return "", err
	}
	if err := p.WorktreeAt(dir).AddPlain(ctx, branchName); err != nil {
		_ = deleteUnusedBranch(ctx, p, branchName) // the first failure is the one to tell
		return "", err
	}
	return dir, nil
}

func ensureBranch(ctx context.Context, p *repo.Project, branch string) error {
	if tip, err := p.Git.BranchTip(ctx, branch); err != nil || tip != "" {
		return err
	}
	head, err := p.Git.Here.Head(ctx)
	if err != nil {
		return err
	} else if head == "" {
		return refusal.New(refusal.BadBase, "the repository has no commit to start a worktree from").Then("commit something first")
	}
	return p.Git.CreateBranch(ctx, branch, head, "HEAD")
}

func removePlain(ctx context.Context, p *repo.Project, checkout gitops.Checkout) error {
	lock, err := p.Store.LockPlainWorktrees(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	if present, err := safefs.Exists(checkout.Dir); !present { // the hook may be registered twice
		return err
	}
	branch, err := checkout.Branch(ctx)
	if err != nil {
		return err
	}
	if err := checkNothingToLose(ctx, p, checkout); err != nil {
		return err
	}
	if err := p.WorktreeAt(checkout.Dir).Remove(ctx); err != nil || !strings.HasPrefix(branch, plainBranchPrefix) {
		return err
	}
	return deleteUnusedBranch(ctx, p, branch)
}

// checkNothingToLose returns why a plain worktree must stay. Its ignored files are no reason.
func checkNothingToLose(ctx context.Context, p *repo.Project, checkout gitops.Checkout) error {
	// git itself would not remove such a worktree either.
	for _, sign := range []struct{ file, reason string }{{"locked", "it is locked"}, {"modules", "it has submodules"}} {
		if present, err := safefs.Exists(filepath.Join(checkout.GitDir, sign.file)); present || err != nil {
			return cmp.Or(err, fmt.Errorf("%s stays, because %s", checkout.Dir, sign.reason))
		}
	}
	loss, err := rescue.Assess(ctx, p.Git, checkout, rescue.Options{})
	switch {
	case err != nil:
		return fmt.Errorf("%s stays, because it could not be checked: %w", checkout.Dir, err)
	case len(loss.Commits) > 0:
		return fmt.Errorf("%s stays, because it has commits that are on no branch", checkout.Dir)
	case loss.Unsaved() || len(loss.Nested) > 0:
		return fmt.Errorf("%s stays, because it has uncommitted work", checkout.Dir)
	}
	return nil
}

// deleteUnusedBranch deletes a branch that never moved and that another one contains. Each subagent would leave one behind.
func deleteUnusedBranch(ctx context.Context, p *repo.Project, branch string) error {
	lock, err := p.Store.LockGit(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	moves, err := p.Git.Reflog(ctx, branch)
	if err != nil || len(moves) != 1 || moves[0].Message != gitops.CreatedFrom+"HEAD" {
		return err
	}
	worktrees, err := p.Git.Worktrees(ctx)
	if err != nil {
		return err
	}
	for _, worktree := range worktrees {
		if worktree.Branch == branch {
			return nil
		}
	}
	known, err := p.Git.Branches(ctx)
	if err != nil {
		return err
	}
	var others []gitops.OID
	for name, tip := range known.Local {
		if name != branch {
			others = append(others, tip)
		}
	}
	if own, err := p.Git.Store().Unheld(ctx, []gitops.OID{moves[0].To}, others, false); err != nil || len(own) > 0 {
		return err
	}
	return p.Git.DeleteBranch(ctx, branch, moves[0].To)
}
