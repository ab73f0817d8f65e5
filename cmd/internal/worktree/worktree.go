// Package worktree adds and removes the git worktrees that fr owns: those of workspaces,
// of recovery runs and of subagents. Its subpackages save and copy their files.
package worktree

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// Worktree is a linked worktree of fr's, whether or not it exists yet.
type Worktree struct {
	Home state.Home
	Repo *gitops.Repo
	// Dir is the real path of its folder.
	Dir string
	// MovedFrom is the path at which it was made, if a link now leads from there to Dir.
	MovedFrom string
	// Reserved means that fr chose Dir inside the fr home for this worktree alone, so everything in it belongs to fr.
	Reserved bool
}

// ID names the worktree in Docker labels and in fr's cache.
func (w Worktree) ID() string { return state.WorktreeID(w.MadeAt()) }

// MadeAt returns the path at which the worktree was made.
func (w Worktree) MadeAt() string { return cmp.Or(w.MovedFrom, w.Dir) }

// Runtime returns the worktree's runtime folder.
func (w Worktree) Runtime() state.Runtime { return w.Home.RuntimeOf(w.ID()) }

// Checkout finds the worktree's git folder without trusting any file in the worktree.
// The result has no GitDir when git does not know the worktree.
func (w Worktree) Checkout() (gitops.Checkout, error) {
	if gitDir := w.recordedGitDir(); gitDir != "" { // this saves reading the list of all worktrees
		if checkout, err := gitops.Linked(gitDir); err == nil && checkout.Dir == w.Dir {
			return checkout, nil
		}
	}
	linked, err := w.Repo.LinkedWorktrees()
	return gitops.Checkout{Dir: w.Dir, GitDir: linked[w.Dir].GitDir}, err
}

// recordedGitDir returns the git folder that fr recorded when it added the worktree, or "".
func (w Worktree) recordedGitDir() string {
	if locator, err := w.Runtime().Locator(); err == nil && locator.GitCommonDir == w.Repo.CommonDir {
		return locator.GitDir
	}
	return ""
}

// IsOwned reports whether the folder is provably fr's to delete.
func (w Worktree) IsOwned() (bool, error) {
	if w.Reserved || w.recordedGitDir() != "" {
		return true, nil
	}
	checkout, err := w.Checkout()
	return checkout.GitDir != "", err
}

// AddOnBranch registers the worktree on an existing branch, locked and without files.
func (w Worktree) AddOnBranch(ctx context.Context, branch string, reason LockReason) error {
	return w.addEmpty(ctx, func() error { return w.Repo.AddWorktree(ctx, w.Dir, branch, string(reason)) })
}

// AddDetached registers the worktree at a commit, locked and without files.
func (w Worktree) AddDetached(ctx context.Context, at gitops.OID, reason LockReason) error {
	return w.addEmpty(ctx, func() error { return w.Repo.AddDetached(ctx, w.Dir, at, string(reason)) })
}

// addEmpty calls add, and then links the repository's git-crypt keys, if it has any, to where git-crypt looks for a worktree's.
func (w Worktree) addEmpty(ctx context.Context, add func() error) error {
	const keys = "git-crypt"
	if err := w.withGitLock(ctx, add); err != nil {
		return err
	}
	if present, err := safefs.Exists(filepath.Join(w.Repo.CommonDir, keys)); !present {
		return err
	}
	checkout, err := w.Checkout()
	if err != nil || checkout.GitDir == "" {
		return err
	}
	return os.Symlink(filepath.Join("..", "..", keys), filepath.Join(checkout.GitDir, keys))
}

func (w Worktree) withGitLock(ctx context.Context, change func() error) error {
	return state.StoreIn(w.Repo.CommonDir).WithGitLock(ctx, change)
}
