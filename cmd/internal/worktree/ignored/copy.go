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

// Result is what became of each name.
type Result struct {
	Copied []string
	// Present were in the worktree already, and were left alone.
	Present []string
	// Excluded are never copied, or are links to something that never is.
	Excluded []string
	Failed   map[string]error
}

// Copy copies files and links, named relative to the real path from, and replaces nothing.
func Copy(ctx context.Context, from, to string, names []string) (Result, error) {
	result := Result{Failed: map[string]error{}}
	target, err := os.OpenRoot(to)
	if err != nil {
		return result, err
	}
	defer target.Close()
	screen := NewScreen(from)
	for _, name := range names {
		if err := context.Cause(ctx); err != nil {
			return result, err
		}
		switch err := copyOne(screen, target, name); {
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

func copyOne(screen Screen, target *os.Root, name string) error {
	source, err := screen.resolve(name)
	if err != nil {
		return err
	}
	resolved, inside := safefs.Within(screen.root, source)
	if _, err := target.Lstat(name); err == nil {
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
	if err := makeParents(target, name); err != nil {
		return err
	}
	if isFolderLink { // to the worktree's own folder of that name, never back into the base
		link, err := filepath.Rel(filepath.Dir(name), resolved)
		if err != nil {
			return err
		}
		return target.Symlink(link, name)
	}
	return copyFile(source, info, target, name)
}

// makeParents follows no link, which would put the copy under another name.
func makeParents(target *os.Root, name string) error {
	parent := filepath.Dir(name)
	if parent == "." {
		return nil
	}
	if err := makeParents(target, parent); err != nil {
		return err
	}
	info, err := target.Lstat(parent)
	if errors.Is(err, fs.ErrNotExist) {
		return target.Mkdir(parent, 0o777)
	} else if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder in the worktree", parent)
	}
	return err
}

// copyFile keeps the time of the source, by which Unchanged knows a copy.
func copyFile(source string, info fs.FileInfo, target *os.Root, name string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	partial := filepath.Join(filepath.Dir(name), ".fr-copy")
	return safefs.Replace(target, partial, name, func() error {
		if !clone(in, target, partial) {
			out, err := target.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			if err != nil {
				return err
			}
			_, err = io.Copy(out, in)
			if err := errors.Join(err, out.Close()); err != nil {
				return err
			}
		}
		return errors.Join(target.Chmod(partial, info.Mode().Perm()), target.Chtimes(partial, time.Time{}, info.ModTime()))
	})
}
