package recovery

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state/safefs"
)

// addWorktree registers an empty worktree at r.Head, and opens its folder.
func (r *recovery) addWorktree(ctx context.Context) (checkout gitops.Checkout, err error) {
	if r.Head == "" && r.Placeholder == "" {
		nothing := func(gitops.Importer) (map[string]gitops.Entry, error) { return nil, nil }
		if r.Placeholder, err = r.Git.Store().Import(ctx, r.ref(placeholderRef), "", nothing); err != nil {
			return checkout, err
		}
	}
	at := cmp.Or(r.Head, r.Placeholder)
	if err := r.managedWorktree().AddDetached(ctx, at, worktree.RecoveryLock(r.ID)); err != nil {
		return checkout, err
	}
	if r.tree, err = snapshot.Open(r.Worktree, at.Format()); err != nil {
		r.tree = nil
		return checkout, err
	}
	return r.managedWorktree().Checkout()
}

func (r *recovery) managedWorktree() worktree.Worktree {
	return worktree.Worktree{Home: r.Home, Repo: r.Git, Dir: r.Worktree, MovedFrom: r.movedFrom, Reserved: true}
}

// checkout returns the worktree's checkout, hardened if a container can write it.
func (r *recovery) checkout(ctx context.Context) (gitops.Checkout, error) {
	checkout, err := r.managedWorktree().Checkout()
	if err != nil || checkout.GitDir == "" || r.Profile == "" {
		return checkout, err
	}
	return r.Git.Harden(ctx, checkout)
}

func (r *recovery) hasWorktree() (bool, error) {
	info, err := os.Lstat(r.Worktree)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && info.IsDir(), err
}

// openWorktree returns the worktree of an open recovery, and recreates it if it is gone.
func (r *recovery) openWorktree(ctx context.Context) (gitops.Checkout, error) {
	if err := r.requireRepository(); err != nil {
		return gitops.Checkout{}, err
	}
	present, err := r.hasWorktree()
	if err == nil && !present && r.Pending != recreating {
		r.Log.Warnf("the worktree of recovery %s is gone, and is written again from the last result", r.ID)
		if err = r.rescueHistory(ctx); err == nil {
			err = r.setPending(recreating)
		}
	}
	if err == nil && r.Pending == recreating {
		err = r.recreateWorktree(ctx)
	}
	if err != nil {
		return gitops.Checkout{}, err
	}
	checkout, err := r.checkout(ctx)
	if err != nil {
		return checkout, err
	}
	if checkout.GitDir == "" {
		return checkout, refusal.New(refusal.NoWorktree, "git no longer knows the worktree of recovery %s", r.ID).
			Then("take what you need from %s, then run `fr recovery discard %s`", r.Worktree, r.ID)
	}
	return checkout, r.openTree()
}

func (r *recovery) requireRepository() error {
	present, err := safefs.Exists(r.GitCommonDir)
	if present || err != nil {
		return err
	}
	return refusal.New(refusal.NoRepository, "%s, the repository of recovery %s, is gone", r.GitCommonDir, r.ID).
		Then("move it back; or take what you need from %s, then run `fr recovery discard %s`", r.Worktree, r.ID)
}

// openTree opens the worktree's folder as r.tree. A folder that is already open is reused, because it caches the hashes
// of the files that were copied to it, unless the command has replaced the folder on disk.
func (r *recovery) openTree() error {
	if r.tree != nil {
		opened, openedErr := r.tree.Lstat(".")
		if now, err := os.Lstat(r.Worktree); err == nil && openedErr == nil && os.SameFile(opened, now) {
			return nil
		}
		r.closeTree()
	}
	tree, err := snapshot.Open(r.Worktree, r.Baseline.Format())
	if err == nil {
		r.tree = tree
	}
	return err
}

func (r *recovery) closeTree() {
	if r.tree != nil {
		r.tree.Close()
		r.tree = nil
	}
}

// removeWorktree removes the container and the worktree, and saves nothing. Running it again finishes an interrupted removal.
func (r *recovery) removeWorktree(ctx context.Context) error {
	r.closeTree()
	if err := r.removeContainer(ctx); err != nil {
		return err
	}
	return r.managedWorktree().Remove(ctx)
}
