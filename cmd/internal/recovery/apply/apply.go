package apply

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state/safefs"
)

// Source is where the new content comes from.
type Source struct {
	Store gitops.Checkout
	// PermissionsFrom, if not nil, is a folder from whose files the new files take their permissions.
	PermissionsFrom *snapshot.Folder
	// Check, if not nil, is called just before a file is written or deleted. Its error ends the change.
	Check func(name string) error
}

func (s Source) check(name string) error {
	if s.Check == nil {
		return nil
	}
	return s.Check(name)
}

// Apply makes the change and checks the result. After an error, call Revert.
func (j Journal) Apply(ctx context.Context, tree *snapshot.Folder, source Source) error {
	before, after := j.beforeAndAfter()
	for _, name := range before.Names() {
		if !after[name].Exists() {
			if err := source.check(name); err != nil {
				return err
			} else if err := remove(ctx, tree, name); err != nil {
				return err
			}
		}
	}
	needed := after.Folders()
	for _, folder := range slices.Backward(j.Emptied) {
		if name := string(folder.Path); !needed[name] && (after[name].Exists() || !isCurrentFolder(tree, name)) {
			if err := removeIfEmpty(ctx, tree, name); err != nil {
				return err
			}
		}
	}
	err := after.Extract(ctx, source.Store, after.Names(), func(name string, content snapshot.Content) error {
		if err := cmp.Or(context.Cause(ctx), source.check(name)); err != nil {
			return err
		}
		if before[name].Regular() {
			content.Mode = permissions(tree, name, content.Mode)
		} else if source.PermissionsFrom != nil {
			content.Mode = permissions(source.PermissionsFrom, name, content.Mode)
		}
		return tree.PutVia(j.Temporary, name, content)
	})
	if err == nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return err
	}
	return tree.Verify(ctx, after)
}

// permissions returns the permissions of an existing file, with its executable bits changed to agree with mode. It
// returns mode if there is no such file.
func permissions(folder *snapshot.Folder, name string, mode fs.FileMode) fs.FileMode {
	info, err := folder.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || !mode.IsRegular() {
		return mode
	}
	existing := info.Mode().Perm()
	switch {
	case existing&0o100 == mode&0o100:
		return existing
	case mode&0o100 != 0:
		return existing | 0o100 | existing&0o044>>2
	}
	return existing &^ 0o111
}

// isCurrentFolder reports whether name is the folder that the user's shell is in. Like git, Apply does not remove that folder.
func isCurrentFolder(tree *snapshot.Folder, name string) bool {
	here, err := os.Getwd()
	return err == nil && safefs.RealPath(here) == filepath.Clean(tree.Path(name))
}

// Revert undoes as much of the change as was applied, and can be run again if it is interrupted. It leaves alone the
// files that someone has changed since, and returns their names.
func (j Journal) Revert(ctx context.Context, tree *snapshot.Folder) (left []string, err error) {
	backups, err := j.openBackups(ctx, tree.Format())
	if err != nil {
		return nil, err
	}
	defer backups.Close()
	before, after := j.beforeAndAfter()
	onDisk, err := tree.Read(ctx, j.names())
	if err != nil {
		return nil, err
	}
	var restore []string
	for _, name := range j.names() {
		if err := tree.Remove(path.Join(path.Dir(name), j.Temporary)); err != nil {
			return nil, err
		}
		switch {
		case onDisk[name] == before[name]:
		case onDisk[name] != after[name]:
			left = append(left, name)
		case before[name].Exists():
			restore = append(restore, name)
		default:
			if err := remove(ctx, tree, name); err != nil {
				return nil, err
			}
		}
	}
	for _, name := range slices.Backward(j.Made) {
		if err := removeIfEmpty(ctx, tree, string(name)); err != nil {
			return nil, err
		}
	}
	for _, folder := range j.Emptied {
		if err := tree.RestoreFolder(string(folder.Path), folder.Mode); err != nil && !snapshot.IsAbsent(err) {
			return nil, err
		}
	}
	for _, name := range restore {
		put := func(content snapshot.Content) error { return tree.PutVia(j.Temporary, name, content) }
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if info, err := tree.Lstat(name); errors.Is(err, snapshot.ErrBlocked) || (err == nil && info.IsDir()) {
			left = append(left, name)
		} else if _, err := backups.Stream(name, put); err != nil {
			return nil, err
		}
	}
	return left, nil
}

func remove(ctx context.Context, tree *snapshot.Folder, name string) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return tree.Remove(name)
}

func removeIfEmpty(ctx context.Context, tree *snapshot.Folder, name string) error {
	if info, err := tree.Lstat(name); snapshot.IsAbsent(err) || (err == nil && !info.IsDir()) {
		return nil
	}
	if err := remove(ctx, tree, name); !errors.Is(err, syscall.ENOTEMPTY) && !errors.Is(err, syscall.EBUSY) {
		return err
	}
	return nil
}
