package session

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"fr/state"
	"fr/state/safefs"
)

// ended is what a session had when it ended. A harness does not say then whether it will be resumed.
type ended struct {
	Sentinel *Sentinel `json:"sentinel"`
	Binding  *Entry    `json:"binding"`
}

func endedPath(home state.Home, id string) string {
	return filepath.Join(home.Cache, "ended-sessions", id+".json")
}

// End unbinds and disarms a session, and keeps what Resume needs. gitCommonDir is as for Detach. id must be valid.
func End(ctx context.Context, home state.Home, gitCommonDir, id string) error {
	var had ended
	if sentinel, err := readSentinel(home, id); err == nil {
		had.Sentinel = &sentinel
	}
	if entry, err := state.ReadDocument[Entry](indexPath(home, id)); err == nil {
		had.Binding = &entry
	}
	var keepErr error
	if had != (ended{}) {
		forgetLongEnded(home)
		keepErr = state.WriteDocument(endedPath(home, id), had, 0o600)
	}
	_, err := Detach(ctx, home, gitCommonDir, id)
	return errors.Join(keepErr, err, Disarm(home, id))
}

func forgetLongEnded(home state.Home) {
	ids, _ := idsIn(filepath.Dir(endedPath(home, "any"))) // they are only litter
	for _, id := range ids {
		if path := endedPath(home, id); time.Since(safefs.ModTime(path)) > unboundLifetime {
			_ = os.Remove(path)
		}
	}
}

// Resume gives a session back the sentinel and the binding that it had at its End, as far as their workspaces still exist.
func Resume(ctx context.Context, home state.Home, s Session) error {
	had, err := state.ReadDocument[ended](endedPath(home, s.ID))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if had.Sentinel != nil && !had.Sentinel.allWorkspacesGone(home) {
		if err := withIndexLock(ctx, home, func() error { return writeSentinel(home, s.ID, *had.Sentinel) }); err != nil {
			return err
		}
	}
	if _, bound := Bound(home, s.ID); had.Binding != nil && !bound {
		listing, err := state.StoreIn(had.Binding.CommonDir()).List()
		for _, record := range listing.Records {
			if record.Worktree == had.Binding.Worktree { // its branch may have been renamed
				_, err = Bind(ctx, home, had.Binding.CommonDir(), record.Branch, s)
			}
		}
		if err != nil {
			return err
		}
	}
	return safefs.RemoveFile(endedPath(home, s.ID))
}
