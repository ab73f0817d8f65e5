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
	// Was is the state that it has left.
	Was State
}

// Undo takes a merge back, or brings back a discarded result.
func (m Manager) Undo(ctx context.Context, id string) (undone Undone, err error) {
	err = m.with(ctx, id, func(r *recovery) (err error) {
		was := r.State
		switch was {
		case Active:
			return r.stillRunning()
		case Kept:
			return refusal.New(refusal.NothingToUndo, "recovery %s was kept, which changed no file", r.ID).
				Then("its result is on branch %s; delete that if you don't want it", r.Branch)
		case Merged:
			err = r.unmerge(ctx)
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
		undone = Undone{Summary: r.Summary, Was: was}
		if _, err := r.openWorktree(ctx); err != nil {
			m.Log.Warnf("the next command on recovery %s will write its worktree, which failed now: %v", r.ID, err)
		}
		if r.Rescue != "" {
			m.Log.Noticef("what its worktree held beyond the result comes back with: fr isolation rescue restore %s", r.Rescue)
		}
		return nil
	})
	return undone, err
}

func (r *recovery) unmerge(ctx context.Context) error {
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
			Then("`fr recovery inspect %s --patch` still shows the result", r.ID)
	}
	defer tree.Close()
	disturbed, err := journal.Disturbed(ctx, tree)
	if err != nil {
		return err
	}
	if len(disturbed) > 0 {
		return refusal.New(refusal.StaleMerge, "undoing the merge of recovery %s would lose what has changed in %s since:", r.ID, r.Source).
			Listing(few(disturbed)...).Then("take those changes back first, or copy what you need from %s", journal.Backups())
	}
	if err := lock.announce(r.ID); err != nil {
		return err
	}
	if err := r.reopen(); err != nil {
		return err
	}
	_, err = lock.settle(context.WithoutCancel(ctx))
	return err
}

// reopen keeps a worktree whose removal had not begun.
func (r *recovery) reopen() error {
	whole, err := r.hasWorktree()
	if err != nil {
		return err
	}
	r.State, r.ClosedAt = r.idleState(), time.Time{}
	if whole && r.Chore != removing {
		return r.note(noChore)
	}
	return r.note(reviving)
}
