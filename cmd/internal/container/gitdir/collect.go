package gitdir

import (
	"context"
	"errors"
	"path/filepath"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/rescue"
	"fr/state/safefs"
)

// Collect syncs, and returns what would be lost with the folder. All of its commits are in the repository by then.
//
// If some work can't be carried, Collect fails. With setAside it keeps the folder's content in the fr home instead. With a Remote, the
// sync is left to the caller.
func (f Folder) Collect(ctx context.Context, setAside bool) (work rescue.Private, err error) {
	if !f.isActive() {
		return f.collectInactive(ctx)
	}
	var syncErr error
	if f.Remote == nil {
		syncErr = f.Sync(ctx)
	}
	if syncErr != nil && (!setAside || ctx.Err() != nil) {
		return work, syncErr
	}
	if refused, ok := errors.AsType[*refusal.Error](syncErr); ok {
		f.Warn(refused.Then("nothing; the container's git folder is set aside"))
	}
	err = f.withRun(ctx, func(r *run) error {
		work.Named, work.Incidental = privateTips(r.ledger.Inside, r.ledger.Stash), r.ledger.Dropped
		if syncErr != nil {
			r.damage = "some of its work could not be carried"
			return r.setAside()
		}
		work.GitDir = f.ownFolder(r.checkout.GitDir)
		return nil
	})
	return work, err
}

// ownFolder returns the real path of the private counterpart of a worktree's git folder, or "" if there is none that no link leads to.
func (f Folder) ownFolder(gitDir string) string {
	dir := filepath.Join(safefs.RealPath(f.Dir()), "worktrees", filepath.Base(gitDir))
	if gitDir == "" || safefs.RealPath(dir) != dir {
		return ""
	}
	return dir
}

// collectInactive is Collect without a ledger. Either the container shares the real objects and branches, or the ledger was deleted and
// only the pins remember the private commits.
func (f Folder) collectInactive(ctx context.Context) (work rescue.Private, err error) {
	if !exists(f.Worktree.Repo.CommonDir) {
		return work, nil
	}
	pins, err := f.Worktree.Repo.ListRefs(ctx, f.pinPrefix())
	if err != nil {
		return work, err
	}
	work.Named, err = f.sharingTips()
	work.Named = append(work.Named, f.pinnedTips(pins.Values)...)
	return work, err
}
