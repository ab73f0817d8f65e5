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
	return copier{exclusions: NewExclusions(from)}.copyAll(ctx, to, names)
}

// copier copies from the checkout of its exclusions.
type copier struct {
	exclusions Exclusions
	// stayInside refuses a link that leads out of the checkout.
	stayInside bool
	// linkable is nil if each link to a file is copied as its content. Otherwise a link stays one if its target is in linkable or in the
	// destination.
	linkable map[string]bool
}

func (c copier) copyAll(ctx context.Context, to string, names []string) (Result, error) {
	result := Result{Failed: map[string]error{}}
	dest, err := os.OpenRoot(to)
	if err != nil {
		return result, err
	}
	defer dest.Close()
	for _, name := range names {
		if err := context.Cause(ctx); err != nil {
			return result, err
		}
		switch err := c.copyOne(dest, name); {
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

func (c copier) copyOne(dest *os.Root, name string) error {
	source, err := c.exclusions.resolve(name)
	if err != nil {
		return err
	}
	resolved, inside := safefs.Within(c.exclusions.root, source)
	if c.stayInside && !inside {
		return errors.New("it is a link that leads out of a checkout which a container can write")
	}
	if _, err := dest.Lstat(name); err == nil {
		return fs.ErrExist
	}
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	staysLink := inside && resolved != filepath.Clean(name) && (info.IsDir() || c.canLinkTo(dest, resolved))
	if !staysLink && !info.Mode().IsRegular() {
		return errors.New("it is neither a file nor a link to a folder of the checkout")
	}
	if err := makeParents(dest, name); err != nil {
		return err
	}
	if staysLink { // point it at the worktree's own copy, never back into the base checkout
		link, err := filepath.Rel(filepath.Dir(name), resolved)
		if err != nil {
			return err
		}
		return dest.Symlink(link, name)
	}
	var in *os.File
	if inside { // a link that is put in its path just now must not lead out
		in, err = os.OpenInRoot(c.exclusions.root, resolved)
	} else {
		in, err = os.Open(source)
	}
	if err != nil {
		return err
	}
	defer in.Close()
	return copyFile(in, info, dest, name)
}

func (c copier) canLinkTo(dest *os.Root, target string) bool {
	if c.linkable == nil {
		return false
	}
	_, err := dest.Lstat(target)
	return c.linkable[target] || err == nil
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
func copyFile(in *os.File, info fs.FileInfo, dest *os.Root, name string) error {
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
