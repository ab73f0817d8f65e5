// Package snapshot reads, copies and stores the files of a checkout byte for byte, for checkpoints, recovery runs, rescues
// and preserved records.
//
// git is asked only for the names of the files. This package reads the bytes itself, so that no filter, line ending
// rule, index flag or stale time stamp can alter or hide them. It streams them, and never follows a link.
package snapshot

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"fr/gitops"
	"fr/state/safefs"
)

// ErrBlocked means that a path needs a folder where there is a file or a link.
var ErrBlocked = errors.New("part of the path is a file or a link, not a folder")

// ErrChanged means that a file became shorter while it was being read.
var ErrChanged = errors.New("it changed while it was being read")

// Folder is a tree of files that another process may be changing. The names that its methods take are relative to it,
// and separated by slashes.
type Folder struct {
	// Durable syncs each file to disk as it is written.
	Durable bool
	// KeepsTimes gives each file that is copied here the modification time of its original.
	KeepsTimes bool

	root   *os.Root
	format gitops.ObjectFormat
	// copied caches the entries of the files that Copy wrote here, so that Read need not hash them again while they are
	// unchanged.
	copied map[string]cachedEntry
}

// Open opens an existing folder. Its files are hashed in format, so that their ids are git's blob ids. The result is
// never nil, but is usable only if the error is nil.
func Open(dir string, format gitops.ObjectFormat) (*Folder, error) {
	root, err := os.OpenRoot(dir)
	return &Folder{root: root, format: format}, err
}

// Create opens a Durable folder of fr's own, and first creates it, private to the operator, if it is missing.
func Create(dir string, format gitops.ObjectFormat) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := Open(dir, format)
	folder.Durable = true
	return folder, err
}

// Close releases the folder.
func (f *Folder) Close() { _ = f.root.Close() }

// Format returns the hash function with which the folder's files are hashed.
func (f *Folder) Format() gitops.ObjectFormat { return f.format }

// Path returns the path of a name on disk.
func (f *Folder) Path(name string) string { return filepath.Join(f.root.Name(), name) }

// openFolder opens a subfolder one path component at a time, because os.Root follows links that stay inside the root.
func (f *Folder) openFolder(dir string, create bool) (*os.Root, error) {
	if !filepath.IsLocal(dir) {
		return nil, fmt.Errorf("%q is outside %s", dir, f.root.Name())
	}
	current := f.root
	for step := range strings.SplitSeq(path.Clean(dir), "/") {
		next, err := openChild(current, step, create)
		if current != f.root {
			_ = current.Close()
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path(dir), err)
		}
		current = next
	}
	return current, nil
}

func openChild(parent *os.Root, name string, create bool) (*os.Root, error) {
	info, err := parent.Lstat(name)
	if create && errors.Is(err, fs.ErrNotExist) {
		if err := parent.Mkdir(name, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		info, err = parent.Lstat(name)
	}
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, ErrBlocked
	}
	return parent.OpenRoot(name)
}

// IsAbsent reports whether an error from a Folder's method means that nothing has that name.
func IsAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrBlocked) }

// inParent calls act with the folder that contains name, and with the last component of name.
func (f *Folder) inParent(name string, create bool, act func(dir *os.Root, base string) error) error {
	dir, err := f.openFolder(path.Dir(name), create)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := act(dir, path.Base(name)); err != nil {
		return fmt.Errorf("%s: %w", f.Path(name), err)
	}
	return nil
}

// Lstat describes a file, link or folder without following any link.
func (f *Folder) Lstat(name string) (info fs.FileInfo, err error) {
	err = f.inParent(name, false, func(dir *os.Root, base string) error {
		info, err = dir.Lstat(base)
		return err
	})
	return info, err
}

// MakeFolder creates a folder and any missing parents.
func (f *Folder) MakeFolder(name string) error {
	dir, err := f.openFolder(name, true)
	if err != nil {
		return err
	}
	return dir.Close()
}

// RestoreFolder creates one folder with exactly the given mode, unless something already has its name.
func (f *Folder) RestoreFolder(name string, mode fs.FileMode) error {
	return f.inParent(name, false, func(dir *os.Root, base string) error {
		if err := dir.Mkdir(base, mode.Perm()); errors.Is(err, fs.ErrExist) {
			return nil
		} else if err != nil {
			return err
		}
		return dir.Chmod(base, mode)
	})
}

// Remove removes a file, link or empty folder, if it is there.
func (f *Folder) Remove(name string) error {
	err := f.inParent(name, false, (*os.Root).Remove)
	if IsAbsent(err) {
		return nil
	}
	return err
}

// Touch sets the modification time of a file to the present.
func (f *Folder) Touch(name string) error {
	return f.inParent(name, false, func(dir *os.Root, base string) error { return dir.Chtimes(base, time.Time{}, time.Now()) })
}

// Chmod sets the permissions of a file. It leaves a link or a folder as it is.
func (f *Folder) Chmod(name string, permissions fs.FileMode) error {
	return f.inParent(name, false, func(dir *os.Root, base string) error {
		if info, err := dir.Lstat(base); err != nil || !info.Mode().IsRegular() || info.Mode().Perm() == permissions {
			return err
		}
		return dir.Chmod(base, permissions)
	})
}

// Content is the bytes of a file, or the target of a link.
type Content struct {
	io.Reader
	// Mode has the permissions, and fs.ModeSymlink for a link.
	Mode fs.FileMode
	Size int64

	// modified is zero for content that is not read from a file.
	modified time.Time
}

// umask is read at start-up, since reading it means changing it for a moment.
var umask = func() fs.FileMode {
	mask := syscall.Umask(0)
	syscall.Umask(mask)
	return fs.FileMode(mask)
}()

// Stream calls take with the content of a file or link, and returns its entry. If name is missing or of another kind,
// Stream returns the zero entry and does not call take.
func (f *Folder) Stream(name string, take func(Content) error) (entry gitops.Entry, err error) {
	found := false
	err = f.inParent(name, false, func(dir *os.Root, base string) error {
		found = true
		entry, err = f.stream(dir, base, take)
		return err
	})
	if !found && IsAbsent(err) {
		err = nil
	}
	return entry, err
}

// Put writes a file or link atomically, replacing any that is there. It creates missing parent folders.
func (f *Folder) Put(name string, content Content) error {
	return f.PutVia(".fr-"+rand.Text(), name, content)
}

// PutVia is like Put, but the caller names the temporary file, which is in the same folder as name. The caller can then
// find and remove that file after a kill.
func (f *Folder) PutVia(temporary, name string, content Content) error {
	return f.inParent(name, true, func(dir *os.Root, base string) error {
		return safefs.Replace(dir, temporary, base, func() error {
			_, err := f.create(dir, temporary, content)
			return err
		})
	})
}

// create writes a new file or link. It returns the FileInfo of the finished file, or nil for a link.
func (f *Folder) create(dir *os.Root, base string, content Content) (fs.FileInfo, error) {
	if content.Mode&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, 64<<10))
		if err != nil {
			return nil, err
		}
		return nil, dir.Symlink(string(target), base)
	}
	permissions := content.Mode.Perm()
	// O_NONBLOCK saves the Go runtime four system calls for each file.
	file, err := dir.OpenFile(base, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, permissions)
	if err != nil {
		return nil, err
	}
	err = copyContent(file, content)
	if err == nil && permissions&umask != 0 {
		err = file.Chmod(permissions)
	}
	if err == nil && f.KeepsTimes {
		err = dir.Chtimes(base, time.Time{}, content.modified)
	}
	if err == nil && f.Durable {
		err = file.Sync()
	}
	info, statErr := file.Stat()
	return info, errors.Join(err, statErr, file.Close())
}
