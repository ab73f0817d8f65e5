package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"fr/state/safefs"
)

// Runtime is the folder of what fr keeps for a workspace on this machine only,
// where no container can write.
type Runtime string

// Runtime returns the folder for a workspace.
func (h Home) Runtime(record Record) Runtime { return h.RuntimeOf(record.ID()) }

// RuntimeOf returns the folder for the workspace with that id.
func (h Home) RuntimeOf(id string) Runtime { return Runtime(filepath.Join(h.Cache, "runtime", id)) }

// Runtimes lists the folders of all workspaces on this machine.
func (h Home) Runtimes() ([]Runtime, error) {
	entries, err := os.ReadDir(string(h.RuntimeOf("")))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var runtimes []Runtime
	for _, entry := range entries {
		if entry.IsDir() {
			runtimes = append(runtimes, h.RuntimeOf(entry.Name()))
		}
	}
	return runtimes, err
}

// ID is the workspace's id.
func (r Runtime) ID() string { return filepath.Base(string(r)) }

// File is the path of a file in the folder.
func (r Runtime) File(name string) string { return filepath.Join(string(r), name) }

// Remove deletes the folder.
func (r Runtime) Remove() error { return os.RemoveAll(string(r)) }

// Locator says which repository and branch a worktree belongs to. It lets fr find the record
// without trusting any file in the worktree, and find all the workspaces of a machine.
type Locator struct {
	GitCommonDir string `json:"git_common_dir"`
	// GitDir is the worktree's own git folder.
	GitDir   string `json:"git_dir"`
	Worktree string `json:"worktree"`
	Branch   string `json:"branch"`
}

const locatorFile = "workspace.json"

// Locator reads the workspace's locator. A workspace that an older tool made has none.
func (r Runtime) Locator() (Locator, error) { return ReadDocument[Locator](r.File(locatorFile)) }

// SetLocator writes the locator, unless it is already up to date.
func (r Runtime) SetLocator(locator Locator) error {
	if old, err := r.Locator(); err == nil && old == locator {
		return nil
	}
	return WriteDocument(r.File(locatorFile), locator, 0o600)
}

// Enclosing returns the workspace whose worktree holds a real path.
func (h Home) Enclosing(path string) (Locator, bool) {
	_, mayHaveMoved := safefs.Within(h.Worktrees(), path)
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if locator, err := h.RuntimeOf(WorktreeID(dir)).Locator(); err == nil && locator.isRecordedAt(dir) {
			return locator, true
		}
		if !mayHaveMoved {
			mayHaveMoved, _ = safefs.Exists(filepath.Join(dir, MarkerName))
		}
	}
	if !mayHaveMoved {
		return Locator{}, false
	}
	// A worktree that was moved, with a link left in its place, keeps the id of its old path.
	runtimes, _ := h.Runtimes()
	for _, runtime := range runtimes {
		locator, err := runtime.Locator()
		locator.Worktree = safefs.RealPath(locator.Worktree)
		if _, inside := safefs.Within(locator.Worktree, path); err == nil && inside && locator.isRecordedAt(locator.Worktree) {
			return locator, true
		}
	}
	return Locator{}, false
}

// isRecordedAt reports whether the locator's branch has a record of a worktree at dir, or one that can't be read.
func (l Locator) isRecordedAt(dir string) bool {
	record, err := StoreIn(l.GitCommonDir).Find(l.Branch)
	return !errors.Is(err, fs.ErrNotExist) && (err != nil || (record.Worktree == dir && record.Mode().OwnsWorktree()))
}
