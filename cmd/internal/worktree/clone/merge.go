package clone

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"fr/state/safefs"
)

// stage is the folder in which Into makes its copy, at the top of the destination.
const stage = ".fr-filling"

// Into adds a copy of what is in one folder to another, and replaces nothing. Each new file or folder appears whole, so a call that was
// killed can be repeated.
func Into(ctx context.Context, from, to string) error {
	if err := ClearUnfinished(to); err != nil {
		return err
	}
	defer func() { _ = ClearUnfinished(to) }() // the next call tries again
	if _, err := Tree(ctx, from, filepath.Join(to, stage), nil); err != nil {
		return err
	}
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	return moveUp(root, ".")
}

// ClearUnfinished removes what a killed Into has left in a folder.
func ClearUnfinished(dir string) error {
	if info, err := os.Lstat(filepath.Join(dir, stage)); err != nil || !info.IsDir() {
		return safefs.RemoveFile(filepath.Join(dir, stage))
	}
	return safefs.RemoveTree(filepath.Join(dir, stage))
}

// moveUp moves the entries of a folder in the stage to the same folder outside it.
func moveUp(root *os.Root, folder string) error {
	entries, err := fs.ReadDir(root.FS(), path.Join(stage, folder))
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		switch there, unknown := root.Lstat(name); {
		case errors.Is(unknown, fs.ErrNotExist):
			err = errors.Join(err, root.Rename(path.Join(stage, name), name))
		case unknown != nil:
			err = errors.Join(err, unknown)
		case there.IsDir() && entry.IsDir():
			err = errors.Join(err, moveUp(root, name))
		}
	}
	return err
}
