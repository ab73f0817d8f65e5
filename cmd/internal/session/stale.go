package session

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"fr/state"
)

// Stale lists the index entries that no record bears out.
func Stale(home state.Home) ([]Entry, error) {
	files, err := os.ReadDir(home.Sessions())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var stale []Entry
	for _, file := range files {
		if id, isEntry := strings.CutSuffix(file.Name(), ".json"); isEntry {
			if entry, isStale := staleEntry(home, id); isStale {
				stale = append(stale, entry)
			}
		}
	}
	return stale, err
}

// Prune removes a session's index entry if it is still stale.
func Prune(ctx context.Context, home state.Home, id string) error {
	lock, err := lockIndex(ctx, home)
	if err != nil {
		return err
	}
	defer lock.Release()
	if _, isStale := staleEntry(home, id); !isStale {
		return nil
	}
	return state.RemoveFile(indexPath(home, id))
}

// staleEntry passes over a file that is no entry: FR_SESSIONS_DIR may hold others.
func staleEntry(home state.Home, id string) (Entry, bool) {
	entry, err := state.ReadDocument[Entry](indexPath(home, id))
	if err != nil || entry.ID != id || entry.Branch == "" {
		return entry, false
	}
	record, err := state.StoreIn(entry.CommonDir()).Find(entry.Branch)
	return entry, errors.Is(err, fs.ErrNotExist) || (err == nil && !record.Holds(id))
}
