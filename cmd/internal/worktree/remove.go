package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fr/state/safefs"
)

const trashSuffix = ".fr-removing"

// TrashOf reports whether path is the renamed folder that an interrupted Remove left, and returns the worktree's id.
func TrashOf(path string) (id string, isTrash bool) {
	name, hidden := strings.CutPrefix(filepath.Base(path), ".")
	id, isTrash = strings.CutSuffix(name, trashSuffix)
	return id, hidden && isTrash
}

// Remove deletes the worktree and unregisters it from git. No other code in fr does so. It saves nothing, so the caller
// must have rescued the work. Running it again finishes a removal that was interrupted.
//
// A folder that is not provably fr's is deleted only if it is empty, and otherwise stays. An Obstacle makes it fail.
func (w Worktree) Remove(ctx context.Context) error {
	if err := w.CheckRemovable(); err != nil {
		return err
	}
	owned, err := w.IsOwned()
	if err != nil {
		return err
	}
	if !owned {
		_ = os.Remove(w.Dir)
	} else if err := w.deleteFolder(); err != nil {
		return fmt.Errorf("delete the worktree %s: %w", w.Dir, err)
	}
	if present, err := safefs.Exists(w.Repo.CommonDir); !present { // taking the git lock would recreate the git folder
		return err
	}
	if !w.Reserved {
		w.Dir = safefs.RealPath(w.MadeAt()) // a link in the worktree's own place is gone now
	}
	return w.withGitLock(ctx, func() error { return w.unregister(ctx) })
}

// deleteFolder renames the folder before deleting it. After a kill the worktree is then either intact or gone, and
// never looks as if the user had deleted files in it.
func (w Worktree) deleteFolder() error {
	trash := filepath.Join(filepath.Dir(w.Dir), "."+w.ID()+trashSuffix)
	if err := safefs.RemoveTree(trash); err != nil {
		return err
	}
	if err := os.Rename(w.Dir, trash); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := os.Readlink(w.MadeAt()); err == nil {
		_ = os.Remove(w.MadeAt()) // if it stays, it is an obstacle to the next attempt
	}
	if err := safefs.RemoveTree(trash); err != nil {
		return err
	}
	return checkGone(w.Dir)
}

func (w Worktree) unregister(ctx context.Context) error {
	checkout, err := w.Checkout()
	if err != nil {
		return err
	}
	if checkout.GitDir != "" {
		if err := w.Repo.UnregisterWorktree(ctx, w.Dir); err != nil {
			return err
		}
		if err := checkGone(checkout.GitDir); err != nil {
			return err
		}
	}
	return w.clearRemains()
}

// ClearRemains is for a worktree that has no files, and that git no longer knows. It removes what a killed git left of its entry.
func (w Worktree) ClearRemains(ctx context.Context) error { return w.withGitLock(ctx, w.clearRemains) }

func (w Worktree) clearRemains() error {
	return errors.Join(w.Repo.ClearRemains(w.Dir), w.Repo.ClearRemainsAt(w.recordedGitDir()))
}

func checkGone(path string) error {
	present, err := safefs.Exists(path)
	if present {
		return fmt.Errorf("%s is still there after its removal", path)
	}
	return err
}
