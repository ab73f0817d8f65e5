package agent

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/gitops"
	"fr/state/safefs"
)

// plainPrefix starts the branch of a plain worktree, as it does when Claude Code makes one itself.
const plainPrefix = "worktree-"

// createPlain makes a worktree that fr keeps no record of, at the HEAD of the checkout that asks for it.
func createPlain(ctx context.Context, p *repo.Project, event harness.Event) (string, error) {
	branchName := plainPrefix + event.Name
	if err := branch.CheckName(ctx, branchName); err != nil { // that also keeps the name within its folder
		return "", err
	}
	root, err := p.Root(ctx)
	if err != nil {
		return "", err
	}
	dir := safefs.RealPath(filepath.Join(root, location.PlainDir, event.Name))
	lock, err := p.Store.LockGit(ctx)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	if gitops.Registrar(dir) == p.Git.CommonDir {
		return dir, nil
	}
	if err := p.Git.Exclude("/" + location.PlainDir + "/"); err != nil {
		return "", err
	}
	if err := ensureBranch(ctx, p, branchName); err != nil {
		return "", err
	}
	if err := p.Git.AddPlainWorktree(ctx, dir, branchName); err != nil {
		_ = dropUnused(ctx, p, branchName) // the first failure is the one to tell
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
	lock, err := p.Store.LockGit(ctx)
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
	if branch == "" { // git itself would drop the commits of a detached HEAD
		if alone, err := onNoBranch(ctx, p, checkout); err != nil {
			return err
		} else if alone {
			return fmt.Errorf("%s stays, because it has commits that are on no branch", checkout.Dir)
		}
	}
	if err := p.Git.RemoveCleanWorktree(ctx, checkout.Dir); err != nil || !strings.HasPrefix(branch, plainPrefix) {
		return err
	}
	return dropUnused(ctx, p, branch)
}

func onNoBranch(ctx context.Context, p *repo.Project, checkout gitops.Checkout) (bool, error) {
	head, err := checkout.Head(ctx)
	if err != nil {
		return false, err
	}
	unheld, err := p.Git.Store().Unheld(ctx, []gitops.OID{head}, nil, true)
	return len(unheld) > 0, err
}

// dropUnused deletes a branch that never moved and that another one contains. Each subagent would leave one behind.
func dropUnused(ctx context.Context, p *repo.Project, branch string) error {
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
