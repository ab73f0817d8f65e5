// Package snapshot reads, copies and stores the files of a checkout byte for
// byte, for recovery runs, rescues and preserved records.
//
// git is asked only for names. The bytes are read here, so that no filter, line
// ending rule, index flag or stale time stamp can alter or hide them. They are
// streamed, and no link is ever followed.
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

// ErrBlocked means that a file or link stands where a path needs a folder.
var ErrBlocked = errors.New("a file or link stands in the place of a folder")

// Folder is a tree of files that someone else may be changing. Names in it are
// relative, with slashes.
type Folder struct {
	// Durable has every file that is written reach the disk before it counts.
	Durable bool
	// KeepsTimes gives each file that is copied here the modification time of its original.
	KeepsTimes bool

	root   *os.Root
	format gitops.ObjectFormat
	// copied spares Read the files that Copy wrote here, while they are untouched.
	copied map[string]sighting
}

// Open opens an existing folder, whose files get the names that git would give them.
func Open(dir string, format gitops.ObjectFormat) (*Folder, error) {
	root, err := os.OpenRoot(dir)
	return &Folder{root: root, format: format}, err
}

// Create is Open for a durable folder of fr's own, which it makes if need be.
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

// Format is the hash that names the folder's files.
func (f *Folder) Format() gitops.ObjectFormat { return f.format }

// Path is where a name is on disk.
func (f *Folder) Path(name string) string { return filepath.Join(f.root.Name(), name) }

// enter opens a folder one step at a time, since os.Root alone follows links
// that stay inside it.
func (f *Folder) enter(dir string, create bool) (*os.Root, error) {
	if !filepath.IsLocal(dir) {
		return nil, fmt.Errorf("%q leads out of %s", dir, f.root.Name())
	}
	current := f.root
	for step := range strings.SplitSeq(path.Clean(dir), "/") {
		next, err := descend(current, step, create)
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

func descend(parent *os.Root, name string, create bool) (*os.Root, error) {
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

// Absent reports whether an error of a Folder means that nothing has that name.
func Absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrBlocked) }

// in calls act with the folder that holds name, and the last part of name.
func (f *Folder) in(name string, create bool, act func(dir *os.Root, base string) error) error {
	dir, err := f.enter(path.Dir(name), create)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := act(dir, path.Base(name)); err != nil {
		return fmt.Errorf("%s: %w", f.Path(name), err)
	}
	return nil
}

// Lstat describes what has that name.
func (f *Folder) Lstat(name string) (info fs.FileInfo, err error) {
	err = f.in(name, false, func(dir *os.Root, base string) error {
		info, err = dir.Lstat(base)
		return err
	})
	return info, err
}

// MakeFolder makes a folder and those above it.
func (f *Folder) MakeFolder(name string) error {
	dir, err := f.enter(name, true)
	if err != nil {
		return err
	}
	return dir.Close()
}

// RemakeFolder makes one folder with those permissions, unless its name is taken.
func (f *Folder) RemakeFolder(name string, mode fs.FileMode) error {
	return f.in(name, false, func(dir *os.Root, base string) error {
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
	err := f.in(name, false, (*os.Root).Remove)
	if Absent(err) {
		return nil
	}
	return err
}

// Touch sets the modification time of a file to the present.
func (f *Folder) Touch(name string) error {
	return f.in(name, false, func(dir *os.Root, base string) error { return dir.Chtimes(base, time.Time{}, time.Now()) })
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

// Stream hands a file or link to take, and returns its entry. Anything else,
// or nothing, gives the zero entry.
func (f *Folder) Stream(name string, take func(Content) error) (entry gitops.Entry, err error) {
	found := false
	err = f.in(name, false, func(dir *os.Root, base string) error {
		found = true
		entry, err = f.stream(dir, base, take)
		return err
	})
	if !found && Absent(err) {
		err = nil
	}
	return entry, err
}

// Put replaces a file or link in one step, making the folders above it.
func (f *Folder) Put(name string, content Content) error {
	return f.PutVia(".fr-"+rand.Text(), name, content)
}

// PutVia is Put with a known name for the temporary file beside the target, so
// that the caller can clear it away after a kill.
func (f *Folder) PutVia(temporary, name string, content Content) error {
	return f.in(name, true, func(dir *os.Root, base string) error {
		return safefs.Replace(dir, temporary, base, func() error {
			_, err := f.create(dir, temporary, content)
			return err
		})
	})
}

// create writes a new file or link. For a file it returns what stat then says.
func (f *Folder) create(dir *os.Root, base string, content Content) (fs.FileInfo, error) {
	if content.Mode&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, 64<<10))
		if err != nil {
			return nil, err
		}
		return nil, dir.Symlink(string(target), base)
	}
	permissions := content.Mode.Perm()
	// O_NONBLOCK spares the runtime four system calls for each file.
	file, err := dir.OpenFile(base, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, permissions)
	if err != nil {
		return nil, err
	}
	err = pour(file, content)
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
