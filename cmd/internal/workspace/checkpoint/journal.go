package checkpoint

import (
	"errors"
	"io/fs"

	"fr/cmd/internal/recovery/apply"
	"fr/state"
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

func (s Store) warnOfUnfinishedUndo() {
	j, found, _ := s.readJournal() // the next undo reports a failure
	if !found {
		return
	}
	if lock, _ := state.TryAcquire(s.file("lock")); lock != nil { // otherwise it may be under way
		lock.Release()
		s.w.Project.Log.Warnf("the undo to checkpoint %s was cut short", j.Target)
		s.w.Project.Log.Detailf("next: `%s` finishes it, and `%s` takes it back", s.CommandLine("undo"), s.CommandLine("undo", j.Saved.String()))
	}
}
