package recovery

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"fr/gitops"
	"fr/state"
)

// scratchHistory is a temporary repository in a recovery's record folder. Its lock tells it from one whose command was killed.
type scratchHistory struct {
	*gitops.History
	dir  string
	lock *state.Lock
}

const scratchPrefix = "scratch-"

// openHistory needs the change lock, but the result may outlive that lock.
func (r *recovery) openHistory(commit gitops.OID) (*scratchHistory, error) {
	dir, err := os.MkdirTemp(string(r.files), scratchPrefix)
	if err != nil {
		return nil, fmt.Errorf("create a temporary repository: %w", err)
	}
	scratch := &scratchHistory{dir: dir}
	if scratch.lock, err = state.TryAcquire(filepath.Join(dir, "lock")); err == nil {
		scratch.History, err = r.Git.OpenHistoryIn(dir, commit)
	}
	if err != nil {
		scratch.Close()
		return nil, err
	}
	return scratch, nil
}

// Close deletes the repository. After a failure, removeDeadHistories tries again.
func (h *scratchHistory) Close() {
	_ = os.RemoveAll(h.dir)
	if h.lock != nil {
		h.lock.Release()
	}
}

// histories lists a recovery's temporary repositories.
func (f recordFolder) histories() []string {
	entries, _ := os.ReadDir(string(f)) // they only take up space
	var dirs []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), scratchPrefix) {
			dirs = append(dirs, filepath.Join(string(f), entry.Name()))
		}
	}
	return dirs
}

// removeDeadHistories deletes the temporary repositories that killed commands left. The caller holds the change lock.
func (f recordFolder) removeDeadHistories() {
	for _, dir := range f.histories() {
		if lock, _ := state.TryAcquire(filepath.Join(dir, "lock")); lock != nil {
			(&scratchHistory{dir: dir, lock: lock}).Close()
		}
	}
}
