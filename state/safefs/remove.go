package safefs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sourcegraph/conc/iter"
)

// RemoveTree removes a folder, with any read-only ones in it, such as Go's module cache makes. It deletes nothing if the
// folder holds a mount point.
func RemoveTree(dir string) error {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return os.RemoveAll(dir)
	}
	if err := CheckNoMounts(dir); err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir) // whatever fails here fails again below
	iter.ForEach(entries, func(entry *fs.DirEntry) { _ = os.RemoveAll(filepath.Join(dir, (*entry).Name())) })
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// RemoveFile removes a file or an empty folder, if it is there.
func RemoveFile(path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
