package recovery

import (
	"context"
	"time"

	"fr/cmd/internal/recovery/apply"
	"fr/cmd/internal/refusal"
)

// Undone is a recovery that is open again.
type Undone struct {
	Summary
	// PreviousState is the state that the recovery had before the undo.
	PreviousState State
}

// Undo reverts a merge or restores a discarded result, and opens the recovery again.
func (m Manager) Undo(ctx context.Context, id string) (undone Undone, err error) {
	err = m.withRecovery(ctx, id, func(r *recovery) (err error) {
		was := r.State
		switch was {
		case Active:
			return r.stillRunning()
		case Kept:
			return refusal.New(refusal.NothingToUndo, "recovery %s was kept, which changed no file in the source", r.ID).
				Then("its result is on branch %s; delete the branch if you don't want it", r.Branch)
		case Merged:
			err = r.undoMerge(ctx)
		case Discarded:
			if err = r.requireRepository(); err == nil {
				err = r.reopen()
			}
		default:
			return refusal.New(refusal.NothingToUndo, "recovery %s is open, so there is nothing to undo", r.ID).
				Then("review it with `fr recovery inspect %s`", r.ID)
		}
		if err != nil {
			return err
		}
		undone = Undone{Summary: r.Summary, PreviousState: was}
		if _, err := r.openWorktree(ctx); err != nil {
			m.Log.Warnf("the worktree of recovery %s could not be recreated, and the next command on it will try again: %v", r.ID, err)
		}
		if r.Rescue != "" {
			m.Log.Noticef("to restore the worktree's files and commits that were not in the result, run: fr isolation rescue restore %s",
				r.Rescue)
		}
		return nil
	})
	return undone, err
}

func (r *recovery) undoMerge(ctx context.Context) error {
	lock, err := lockSource(ctx, r.Operator, r.Source)
	if err != nil {
		return err
	}
	defer lock.Release()
	journal, err := apply.Load(r.files.journal())
	if err != nil {
		return err
	}
	tree, err := openSourceTree(r.Record)
	if err != nil {
		return refusal.New(refusal.NoWorktree, "the checkout into which recovery %s was merged can't be opened", r.ID).Because(err).
			Then("run `fr recovery inspect %s --patch` to see the result, and undo it by hand", r.ID)
	}
	defer tree.Close()
	changed, err := journal.ChangedSinceApply(ctx, tree)
	if err != nil {
		return err
	}
	sparse, err := r.findSparseFiles(ctx, journal)
	if err != nil {
		return err
	}
	for _, name := range sparse.restaged {
		changed = append(changed, name+" (in the index)")
	}
	if len(changed) > 0 {
		return refusal.New(refusal.StaleMerge, "undoing the merge of recovery %s would lose what has changed in %s since:", r.ID, r.Source).
			Listing(truncate(changed)...).Then("revert those changes first, or copy what you need from %s", journal.Backups())
	}
	if err := lock.writeIntent(r.ID); err != nil {
		return err
	}
	if err := r.reopen(); err != nil {
		return err
	}
	_, err = lock.resolveIntent(context.WithoutCancel(ctx))
	return err
}

// reopen marks the recovery as open. Its worktree is reused if the removal had not begun, and is otherwise marked to be
// recreated.
func (r *recovery) reopen() error {
	present, err := r.hasWorktree()
	if err != nil {
		return err
	}
	r.State, r.ClosedAt = r.idleState(), time.Time{}
	if present && r.Pending != removing {
		return r.setPending(nothingPending)
	}
	return r.setPending(recreating)
}
