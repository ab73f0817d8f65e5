package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

const (
	journalName = "journal.json"
	backupsName = "backups"
)

// Journal is a change whose backups are safe on disk.
type Journal struct {
	Change
	dir string
}

// Prepare backs up the targets of a change in dir, replacing what was there.
func Prepare(ctx context.Context, dir string, tree *snapshot.Folder, change Change) (Journal, error) {
	journal := Journal{Change: change, dir: dir}
	if err := os.RemoveAll(dir); err != nil {
		return journal, err
	}
	backups, err := snapshot.Create(filepath.Join(dir, backupsName), tree.Format())
	if err != nil {
		return journal, err
	}
	defer backups.Close()
	copied, err := tree.Copy(ctx, change.names(), backups)
	if err != nil {
		return journal, err
	}
	before, _ := change.sides()
	if changed := snapshot.Differing(before, copied); len(changed) > 0 {
		return journal, fmt.Errorf("%s changed a moment ago", tree.Path(changed[0]))
	}
	if err := backups.Verify(ctx, before); err != nil {
		return journal, err
	}
	data, err := json.Marshal(change)
	if err != nil {
		return journal, err
	}
	return journal, safefs.WriteFile(filepath.Join(dir, journalName), data, 0o600)
}

// Load reads what Prepare left in dir.
func Load(dir string) (Journal, error) {
	journal, file := Journal{dir: dir}, filepath.Join(dir, journalName)
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &journal.Change)
	}
	if err != nil {
		return journal, &state.CorruptError{Path: file, Cause: err}
	}
	return journal, nil
}

// openBackups fails unless each backup is as it was made.
func (j Journal) openBackups(ctx context.Context, format gitops.ObjectFormat) (*snapshot.Folder, error) {
	backups, err := snapshot.Open(j.Backups(), format)
	if err != nil {
		return nil, &state.CorruptError{Path: j.Backups(), Cause: err}
	}
	before, _ := j.sides()
	if err := backups.Verify(ctx, before); err != nil {
		backups.Close()
		return nil, cmp.Or[error](context.Cause(ctx), &state.CorruptError{Path: j.Backups(), Cause: err})
	}
	return backups, nil
}

// Disturbed returns what has changed since Apply in a way that keeps Revert
// from being exact. Damaged backups are an error.
func (j Journal) Disturbed(ctx context.Context, tree *snapshot.Folder) ([]string, error) {
	backups, err := j.openBackups(ctx, tree.Format())
	if err != nil {
		return nil, err
	}
	backups.Close()
	before, after := j.sides()
	onDisk, err := tree.Read(ctx, j.names())
	if changed := snapshot.Differing(after, onDisk); err != nil || len(changed) > 0 {
		return changed, err
	}
	_, obstacles, err := Plan(ctx, tree, after, before)
	return obstacles, err
}

// Backups is the folder with each file as it was before.
func (j Journal) Backups() string { return filepath.Join(j.dir, backupsName) }
