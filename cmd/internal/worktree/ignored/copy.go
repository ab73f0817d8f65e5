// Package ignored copies ignored files from the base checkout to a worktree.
package ignored

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"fr/state/safefs"
)

// Result says what happened to each name.
type Result struct {
	Copied []string
	// Present lists the names that already existed in the worktree, and were left alone.
	Present []string
	// Excluded lists the names that must never be copied, and the links to them.
	Excluded []string
	Failed   map[string]error
}

// Copy copies files and links from the folder from, which is a real path, to the folder to. It overwrites nothing.
func Copy(ctx context.Context, from, to string, names []string) (Result, error) {
	result := Result{Failed: map[string]error{}}
	dest, err := os.OpenRoot(to)
	if err != nil {
		return result, err
	}
	defer dest.Close()
	exclusions := NewExclusions(from)
	for _, name := range names {
		if err := context.Cause(ctx); err != nil {
			return result, err
		}
		switch err := copyOne(exclusions, dest, name); {
		case err == nil:
			result.Copied = append(result.Copied, name)
		case errors.Is(err, errExcluded):
			result.Excluded = append(result.Excluded, name)
		case errors.Is(err, fs.ErrExist):
			result.Present = append(result.Present, name)
		default:
			result.Failed[name] = err
		}
	}
	return result, nil
}

func copyOne(exclusions Exclusions, dest *os.Root, name string) error {
	source, err := exclusions.resolve(name)
	if err != nil {
		return err
	}
	resolved, inside := safefs.Within(exclusions.root, source)
	if _, err := dest.Lstat(name); err == nil {
		return fs.ErrExist
	}
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	isFolderLink := info.IsDir() && inside && resolved != filepath.Clean(name)
	if !isFolderLink && !info.Mode().IsRegular() {
		return errors.New("it is neither a file nor a link to a folder of the checkout")
	}
	if err := makeParents(dest, name); err != nil {
		return err
	}
	if isFolderLink { // point it at the worktree's own folder, never back into the base checkout
		link, err := filepath.Rel(filepath.Dir(name), resolved)
		if err != nil {
			return err
		}
		return dest.Symlink(link, name)
	}
	return copyFile(source, info, dest, name)
}

// makeParents creates the folders above name. It follows no link, because that would put the copy at another path.
func makeParents(dest *os.Root, name string) error {
	parent := filepath.Dir(name)
	if parent == "." {
		return nil
	}
	if err := makeParents(dest, parent); err != nil {
		return err
	}
	info, err := dest.Lstat(parent)
	if errors.Is(err, fs.ErrNotExist) {
		return dest.Mkdir(parent, 0o777)
	} else if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder in the worktree", parent)
	}
	return err
}

// copyFile copies a file atomically. It keeps the modification time, which Unchanged uses to recognize a copy.
func copyFile(source string, info fs.FileInfo, dest *os.Root, name string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	partial := filepath.Join(filepath.Dir(name), ".fr-copy")
	return safefs.Replace(dest, partial, name, func() error {
		if !clone(in, dest, partial) {
			out, err := dest.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			if err != nil {
				return err
			}
			_, err = io.Copy(out, in)
			if err := errors.Join(err, out.Close()); err != nil {
				return err
			}
		}
		return errors.Join(dest.Chmod(partial, info.Mode().Perm()), dest.Chtimes(partial, time.Time{}, info.ModTime()))
	})
}
