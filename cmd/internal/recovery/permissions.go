package recovery

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"

	"fr/cmd/internal/worktree/snapshot"
	"fr/state"
	"fr/state/safefs"
)

// permissions maps each file of the result to its permissions, unless they are those that a new file would get. A commit holds only
// the executable bit.
type permissions map[snapshot.Name]fs.FileMode

type permissionsDocument struct {
	Files permissions `json:"files"`
}

// savePermissions stores the permissions of the worktree's files, if they have changed.
func (r *recovery) savePermissions(files snapshot.Files) error {
	now := permissions{}
	for name, entry := range files {
		// The folder's own Lstat would open each folder above each file.
		info, err := os.Lstat(r.tree.Path(name))
		if err == nil && info.Mode().IsRegular() && info.Mode().Perm() != snapshot.DefaultMode(entry) {
			now[snapshot.Name(name)] = info.Mode().Perm()
		}
	}
	saved, err := r.savedPermissions()
	_, damaged := errors.AsType[*state.CorruptError](err)
	if !damaged && (err != nil || maps.Equal(saved, now)) {
		return err
	}
	return state.WriteLargeDocument(r.files.permissions(), permissionsDocument{Files: now}, 0o600)
}

func (r *recovery) savedPermissions() (permissions, error) {
	if err := upgradePermissions(r.files.permissions()); err != nil {
		return nil, err
	}
	document, err := state.ReadLargeDocument[permissionsDocument](r.files.permissions())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return document.Files, err
}

// upgradePermissions rewrites a file that predates versions, and so is the bare map. In that map "version" is the name of a file,
// and has permissions that let its owner read it.
func upgradePermissions(file string) error {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var bare permissions
	isBare := json.Unmarshal(data, &bare) == nil
	if mode, listed := bare["version"]; !isBare || (listed && mode&0o400 == 0) {
		return nil
	}
	return safefs.WriteFile(file, fmt.Appendf(nil, `{"version": 1, "files": %s}`, data), 0o600)
}
