package worktree

import (
	"context"
	"errors"
	"path/filepath"

	"fr/state/safefs"
)

// AddPlain checks out an existing branch in the worktree, and leaves it unlocked. If the checkout fails, it removes the worktree.
func (w Worktree) AddPlain(ctx context.Context, branch string) error {
	if err := w.addEmpty(ctx, func() error { return w.Repo.AddUnlockedWorktree(ctx, w.Dir, branch) }); err != nil {
		return err
	}
	if err := w.FinishPlain(ctx); err != nil {
		return errors.Join(err, w.Remove(context.WithoutCancel(ctx)))
	}
	return nil
}

// FinishPlain writes the files of a worktree whose AddPlain was interrupted. It leaves a finished worktree as it is.
func (w Worktree) FinishPlain(ctx context.Context) error {
	checkout, err := w.Checkout()
	if err != nil {
		return err
	}
	// Git writes the index after the last file.
	if finished, err := safefs.Exists(filepath.Join(checkout.GitDir, "index")); finished || err != nil {
		return err
	}
	return checkout.Repopulate(ctx)
}
