package session

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fr/state"
	"fr/state/safefs"
)

// unboundLifetime is how long a sentinel that lists no workspace outlasts its
// last arming. Only age tells that its session was killed.
const unboundLifetime = 30 * 24 * time.Hour

// Stale lists the index entries that no record bears out.
func Stale(home state.Home) ([]Entry, error) {
	ids, err := idsIn(home.Sessions())
	var stale []Entry
	for _, id := range ids {
		if entry, isStale := staleEntry(home, id); isStale {
			stale = append(stale, entry)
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
	return safefs.RemoveFile(indexPath(home, id))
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

// StaleSentinels lists the sessions whose sentinel guards nothing any more. A
// session that is killed runs no hook, and so leaves its own behind.
func StaleSentinels(home state.Home, now time.Time) ([]string, error) {
	ids, err := idsIn(filepath.Dir(sentinelPath(home, "any")))
	return slices.DeleteFunc(ids, func(id string) bool {
		sentinel, err := readSentinel(home, id)
		return err != nil || !sentinel.stale(home, id, now)
	}), err
}

// PruneSentinel removes a session's sentinel if it is still stale.
func PruneSentinel(ctx context.Context, home state.Home, id string, now time.Time) error {
	return retire(ctx, home, id, func(s Sentinel) bool { return s.stale(home, id, now) })
}

// stale passes over a file without a skill: FR_SENTINEL_DIR may hold others.
func (s Sentinel) stale(home state.Home, id string, now time.Time) bool {
	forgotten := len(s.Workspaces) == 0 && now.Sub(safefs.ModTime(sentinelPath(home, id))) > unboundLifetime
	return s.Skill != "" && (forgotten || s.spent(home))
}

// idsIn lists the sessions that have a file in a folder.
func idsIn(dir string) (ids []string, err error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		if id, isJSON := strings.CutSuffix(file.Name(), ".json"); isJSON {
			ids = append(ids, id)
		}
	}
	return ids, err
}
