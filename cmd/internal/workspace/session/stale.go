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

// unboundLifetime is how long a sentinel that lists no workspace is kept after it was last armed. Its age is the only
// sign that its session was killed.
const unboundLifetime = 30 * 24 * time.Hour

// Stale lists the index entries whose workspace has no record, or whose record no longer lists the session.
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
	return withIndexLock(ctx, home, func() error {
		if _, isStale := staleEntry(home, id); !isStale {
			return nil
		}
		return removeEntry(home, id)
	})
}

// staleEntry reads a session's index entry and reports whether it is stale. A file that is not a valid entry is never
// stale, because FR_SESSIONS_DIR may name a folder that has other files too.
func staleEntry(home state.Home, id string) (Entry, bool) {
	entry, err := state.ReadDocument[Entry](indexPath(home, id))
	if err != nil || entry.ID != id || entry.Branch == "" {
		return entry, false
	}
	record, err := state.StoreIn(entry.CommonDir()).Find(entry.Branch)
	return entry, errors.Is(err, fs.ErrNotExist) || (err == nil && !record.Holds(id))
}

// StaleSentinels lists the sessions whose sentinel is no longer needed. A session that is killed runs no hook, so
// nothing else removes its sentinel.
func StaleSentinels(home state.Home, now time.Time) ([]string, error) {
	ids, err := idsIn(filepath.Dir(sentinelPath(home, "any")))
	return slices.DeleteFunc(ids, func(id string) bool {
		sentinel, err := readSentinel(home, id)
		return err != nil || !sentinel.isStale(home, id, now)
	}), err
}

// PruneSentinel removes a session's sentinel if it is still stale.
func PruneSentinel(ctx context.Context, home state.Home, id string, now time.Time) error {
	return disarmIf(ctx, home, id, func(s Sentinel) bool { return s.isStale(home, id, now) })
}

// isStale reports whether the sentinel has expired or all its workspaces are gone. A file without a skill is never
// stale, because FR_SENTINEL_DIR may name a folder that has other files too.
func (s Sentinel) isStale(home state.Home, id string, now time.Time) bool {
	if indexed, _ := safefs.Exists(indexPath(home, id)); indexed && s.Skill == armedByBinding {
		return false // it goes with the index entry
	}
	expired := len(s.Workspaces) == 0 && now.Sub(safefs.ModTime(sentinelPath(home, id))) > unboundLifetime
	return s.Skill != "" && (expired || s.allWorkspacesGone(home))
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
