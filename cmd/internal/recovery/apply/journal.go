package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
)

const (
	journalName = "journal.json"
	backupsName = "backups"
)

// Journal is a change whose backups have been written to disk and verified.
type Journal struct {
	Change
	dir string
}

// Prepare backs up the files that a change touches, and writes the journal. It replaces whatever was in dir.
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
	before, _ := change.beforeAndAfter()
	if changed := snapshot.Differing(before, copied); len(changed) > 0 {
		return journal, fmt.Errorf("%s changed while it was being backed up", tree.Path(changed[0]))
	}
	if err := backups.Verify(ctx, before); err != nil {
		return journal, err
	}
	return journal, state.WriteLargeDocument(filepath.Join(dir, journalName), change, 0o600)
}

// Load reads the journal that Prepare wrote in dir.
func Load(dir string) (Journal, error) {
	file := filepath.Join(dir, journalName)
	change, err := state.ReadLargeDocument[Change](file)
	if errors.Is(err, fs.ErrNotExist) {
		err = &state.CorruptError{Path: file, Cause: err}
	}
	return Journal{Change: change, dir: dir}, err
}

// openBackups opens the backups, and fails if any of them has changed since Prepare.
func (j Journal) openBackups(ctx context.Context, format gitops.ObjectFormat) (*snapshot.Folder, error) {
	backups, err := snapshot.Open(j.Backups(), format)
	if err != nil {
		return nil, &state.CorruptError{Path: j.Backups(), Cause: err}
	}
	before, _ := j.beforeAndAfter()
	if err := backups.Verify(ctx, before); err != nil {
		backups.Close()
		return nil, cmp.Or[error](context.Cause(ctx), &state.CorruptError{Path: j.Backups(), Cause: err})
	}
	return backups, nil
}

// ChangedSinceApply lists the paths that have changed since Apply in a way that prevents an exact Revert. Damaged
// backups are an error.
func (j Journal) ChangedSinceApply(ctx context.Context, tree *snapshot.Folder) ([]string, error) {
	backups, err := j.openBackups(ctx, tree.Format())
	if err != nil {
		return nil, err
	}
	backups.Close()
	before, after := j.beforeAndAfter()
	onDisk, err := tree.Read(ctx, j.names())
	if changed := snapshot.Differing(after, onDisk); err != nil || len(changed) > 0 {
		return changed, err
	}
	_, obstacles, err := Plan(ctx, tree, after, before)
	return obstacles, err
}

// Backups returns the folder that holds each file as it was before the change.
func (j Journal) Backups() string { return filepath.Join(j.dir, backupsName) }
