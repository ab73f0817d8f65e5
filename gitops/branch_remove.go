package gitops

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fr/runner"
)

// ErrBranchInUse means that a checkout is on a branch, or is rebasing or bisecting it.
var ErrBranchInUse = errors.New("a checkout is using it")

// RemoveBranch deletes a branch and its settings, as `git branch -D` does, but only if it is still at the given commit.
func (r *Repo) RemoveBranch(ctx context.Context, branch string, at OID) error {
	worktrees, err := r.Worktrees(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(worktrees, func(w Worktree) bool { return w.Branch == branch }) {
		return ErrBranchInUse
	}
	linked, err := r.LinkedWorktrees()
	if err != nil {
		return err
	}
	linked[""] = r.Store()
	for _, checkout := range linked {
		for _, file := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
			if name, _ := readSmallFile(filepath.Join(checkout.GitDir, file)); strings.TrimPrefix(name, localPrefix) == branch+"\n" {
				return ErrBranchInUse
			}
		}
	}
	if err := r.DeleteBranch(ctx, branch, at); err != nil {
		return err
	}
	const noSuchSection = 128
	if err := r.configure(ctx, "--remove-section", "branch."+branch); err != nil && !runner.Exited(err, noSuchSection) {
		return fmt.Errorf("remove the settings of the deleted branch %s: %w", branch, err)
	}
	return nil
}
