package clone

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"fr/state/safefs"
)

const (
	// stage is the folder in which Into works, at the top of the destination. It has a .gitignore that hides it from git.
	stage = ".fr-filling"
	// staged is the copy.
	staged = stage + "/files"
)

// IsUnfinished reports whether a name in a destination is one that a killed Into has left.
func IsUnfinished(name string) bool { return strings.HasPrefix(name, stage+"/") }

// Into adds a copy of what is in one folder to another, and replaces nothing. Each new file or folder appears whole, so a call that was
// killed can be repeated.
func Into(ctx context.Context, from, to string) error {
	if err := ClearUnfinished(to); err != nil {
		return err
	}
	defer func() { _ = ClearUnfinished(to) }() // the next call tries again
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.Mkdir(stage, 0o700); err != nil {
		return err
	} else if err := root.WriteFile(stage+"/.gitignore", []byte("*\n"), 0o600); err != nil {
		return err
	} else if _, err := Tree(ctx, from, filepath.Join(to, staged), nil); err != nil {
		return err
	}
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
	entries, err := fs.ReadDir(root.FS(), path.Join(staged, folder))
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		switch there, unknown := root.Lstat(name); {
		case errors.Is(unknown, fs.ErrNotExist):
			err = errors.Join(err, root.Rename(path.Join(staged, name), name))
		case unknown != nil:
			err = errors.Join(err, unknown)
		case there.IsDir() && entry.IsDir():
			err = errors.Join(err, moveUp(root, name))
		}
	}
	return err
}
