package checkpoint

import (
	"errors"
	"io/fs"
	"path"

	"fr/cmd/internal/recovery/apply"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// journal describes an undo from before its first write until after its last.
type journal struct {
	Target ID `json:"target"`
	// Saved has the state from before the undo.
	Saved  ID           `json:"saved"`
	Change apply.Change `json:"change"`
	// MayMove is the branch, other than the workspace's own, that the worktree was on and that the undo moves.
	MayMove string `json:"may_move,omitempty"`
}

func (s Store) journalFile() string { return s.file("undo.json") }

func (s Store) readJournal() (_ journal, found bool, _ error) {
	j, err := state.ReadLargeDocument[journal](s.journalFile())
	if errors.Is(err, fs.ErrNotExist) {
		return j, false, nil
	}
	return j, err == nil, err
}

// tidy removes what a killed undo left: its lock on the index, and the file that it was writing. The caller holds the store's lock.
func (j journal) tidy(checkout gitops.Checkout) error {
	tree, err := snapshot.Open(checkout.Dir, gitops.SHA1) // nothing is hashed
	if err != nil {
		return err
	}
	defer tree.Close()
	for _, step := range j.Change.Steps {
		if err := tree.Remove(path.Join(path.Dir(string(step.Path)), j.Change.Temporary)); err != nil {
			return err
		}
	}
	return checkout.UnlockIndex(indexLockText)
}

// abandonUndo forgets an undo that was cut short, because the work has gone on. `fr undo` then means the newest checkpoint again.
func (s Store) abandonUndo(checkout gitops.Checkout) error {
	j, found, err := s.readJournal()
	if !found {
		return err
	} else if err := j.tidy(checkout); err != nil {
		return err
	}
	s.w.Project.Log.Warnf("the undo to checkpoint %s was cut short, and the workspace may be partly undone", j.Target)
	s.w.Project.Log.Detailf("next: `%s` repeats it, and `%s` takes it back",
		s.CommandLine("undo", j.Target.String()), s.CommandLine("undo", j.Saved.String()))
	return safefs.RemoveFile(s.journalFile())
}

// cutShort is readJournal for a caller that holds no lock. It passes over an undo that may be under way.
func (s Store) cutShort() (_ journal, found bool, _ error) {
	if exists, err := safefs.Exists(s.journalFile()); !exists {
		return journal{}, false, err
	}
	lock, err := state.TryAcquire(s.file("lock"))
	if lock == nil {
		return journal{}, false, err
	}
	defer lock.Release()
	return s.readJournal()
}

// HasUnfinishedUndo reports whether an undo was cut short.
func (s Store) HasUnfinishedUndo() (bool, error) {
	_, found, err := s.cutShort()
	return found, err
}

// CheckNoUnfinishedUndo refuses an action on a workspace that may be partly undone. The caller holds the workspace's lock.
func (s Store) CheckNoUnfinishedUndo(action string) error {
	j, found, err := s.readJournal()
	if !found {
		return err
	}
	return refusal.New(refusal.NotFinished, "can't %s %s, because its undo to checkpoint %s was cut short", action, s.w.Record.Branch,
		j.Target).Then("%s", s.waysOutOf(j))
}

func (s Store) warnOfUnfinishedUndo() {
	if j, found, _ := s.cutShort(); found { // the next undo reports a failure
		s.w.Project.Log.Warnf("the undo to checkpoint %s was cut short", j.Target)
		s.w.Project.Log.Detailf("next: %s", s.waysOutOf(j))
	}
}

func (s Store) waysOutOf(j journal) string {
	return "`" + s.CommandLine("undo") + "` finishes it, and `" + s.CommandLine("undo", j.Saved.String()) + "` takes it back"
}
