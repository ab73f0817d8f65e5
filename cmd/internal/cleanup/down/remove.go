package down

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fr/cmd/internal/workspace/session"
	"fr/state"
	"fr/state/safefs"
)

const trashSuffix = ".fr-removing"

// TrashOf returns the workspace's id, if path is a worktree whose removal was cut short.
func TrashOf(path string) (id string, isTrash bool) {
	name, hidden := strings.CutPrefix(filepath.Base(path), ".")
	id, isTrash = strings.CutSuffix(name, trashSuffix)
	return id, hidden && isTrash
}

// removeRest removes what is left once the containers are gone and the work is saved.
func (r *removal) removeRest(ctx context.Context) error {
	p := r.Project
	var err error
	if r.Record.Target == state.TargetExternal {
		err = errors.Join(r.site().ReleaseAll(ctx), r.blankMarker())
	} else {
		err = r.removeWorktree(ctx)
	}
	if err != nil {
		return err
	}
	if err := session.Forget(ctx, p.Home, r.Record); err != nil {
		return err
	}
	if err := p.Store.Remove(ctx, r.Record); err != nil {
		return err
	}
	if err := safefs.RemoveTree(string(r.Runtime())); err != nil {
		p.Notes.Warnf("left for gc: %v", err)
	}
	return nil
}

func (r *removal) blankMarker() error {
	marker, err := state.ReadMarker(r.Record.Worktree)
	if err != nil || marker.Branch != r.branch || safefs.RealPath(marker.Toplevel) != r.Record.Worktree {
		return nil //nolint:nilerr // a marker that can't be read names no branch
	}
	marker.Branch = ""
	return marker.Write()
}

// removeWorktree moves the folder aside first. After a kill it is then either
// whole or gone, and never looks like a worktree with files deleted.
func (r *removal) removeWorktree(ctx context.Context) error {
	dir := r.Record.Worktree
	if !r.owned {
		if os.Remove(dir) != nil {
			if present, _ := safefs.Exists(dir); present {
				r.Project.Notes.Warnf("%s is not a worktree of this repository, so it is left as it is", dir)
			}
		}
		return r.unregister(ctx)
	}
	trash := filepath.Join(filepath.Dir(dir), "."+r.Record.ID()+trashSuffix)
	if err := safefs.RemoveTree(trash); err != nil {
		return err
	}
	if err := os.Rename(dir, trash); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := safefs.RemoveTree(trash); err != nil {
		return err
	}
	if err := r.unregister(ctx); err != nil {
		return err
	}
	for _, path := range []string{dir, r.checkout.GitDir} {
		if present, err := safefs.Exists(path); present || err != nil {
			return errors.Join(err, fmt.Errorf("%s is still there", path))
		}
	}
	return nil
}

func (r *removal) unregister(ctx context.Context) error {
	lock, err := r.Project.Store.LockGit(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	if r.owned && r.checkout.GitDir != "" {
		if err := r.Project.Git.UnregisterWorktree(ctx, r.Record.Worktree); err != nil {
			return err
		}
	}
	return r.Project.Git.ClearRemains(r.Record.Worktree)
}
