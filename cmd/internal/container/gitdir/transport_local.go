package gitdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"fr/state/safefs"
)

// localFolder is the Transport for a folder on this machine. It follows no link out of the folder.
type localFolder struct {
	root *os.Root
	// forAnyone lets every user write what fr writes, because the container's user may be any. On the host, the folder above is private.
	forAnyone bool
}

func openLocal(dir string, forAnyone bool) (Transport, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return localFolder{root, forAnyone}, nil
}

func (d localFolder) Close() error { return d.root.Close() }

func (d localFolder) Stat(name string) (fs.FileInfo, error) { return usable(d.root.Lstat(name)) }

// usable turns anything but a regular file or a folder into fs.ErrNotExist.
func usable(info fs.FileInfo, err error) (fs.FileInfo, error) {
	errno, fromSystem := errors.AsType[syscall.Errno](err) // any other error means that the path leaves the folder
	if (err == nil && (info.Mode().IsRegular() || info.IsDir())) || (fromSystem && errno != syscall.ENOTDIR && errno != syscall.ELOOP) {
		return info, err
	}
	return nil, fs.ErrNotExist
}

func (d localFolder) Open(name string) (fs.File, error) {
	if _, err := d.Stat(name); err != nil {
		return nil, err
	}
	file, err := d.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe put there meanwhile would hang a plain open
	if err != nil {
		return nil, err
	}
	if _, err := usable(file.Stat()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (d localFolder) Write(name string, file File) error {
	if err := d.MakeFolder(path.Dir(name)); err != nil {
		return err
	}
	out := safefs.File{Data: []byte(file.Data), Modified: file.Modified, Temporary: ".fr-new", SkipSync: true}
	if file.Executable {
		out.Mode = 0o777
	} else if d.forAnyone {
		out.Mode = 0o666
	}
	if info, err := d.root.Lstat(name); err == nil && info.IsDir() {
		_ = d.root.Remove(name) // git leaves empty folders among its refs; the rename reports any other
	}
	return out.WriteIn(d.root, name)
}

func (d localFolder) MakeFolder(name string) error {
	if info, err := d.root.Lstat(name); name == "." || (err == nil && info.IsDir()) {
		return nil
	} else if err == nil {
		return &fs.PathError{Op: "mkdir", Path: name, Err: syscall.ENOTDIR}
	}
	err := d.MakeFolder(path.Dir(name))
	if err == nil {
		err = d.root.Mkdir(name, 0o777)
	}
	if err == nil && d.forAnyone {
		err = d.root.Chmod(name, 0o777)
	}
	return err
}

func (d localFolder) Remove(name string) error { return d.root.RemoveAll(name) }

// lockTarget is what fr's locks point at. They are links, so that one can be told from git's from the moment that it exists. Only one fr
// at a time syncs a folder, so any that fr finds was left by one that was killed.
const lockTarget = "locked-by-fr"

func (d localFolder) Lock(name string) (func(), error) {
	const tries, pause = 40, 5 * time.Millisecond
	name += ".lock"
	err := d.MakeFolder(path.Dir(name))
	for try := 1; err == nil; try++ {
		err = d.root.Symlink(lockTarget, name)
		if target, _ := d.root.Readlink(name); err == nil || target == lockTarget {
			return func() { _ = d.root.Remove(name) }, nil
		} else if errors.Is(err, fs.ErrExist) && try == tries {
			return nil, fmt.Errorf("%s: %w", filepath.Join(d.root.Name(), name), ErrLocked)
		} else if errors.Is(err, fs.ErrExist) {
			err = nil
			time.Sleep(pause)
		}
	}
	return nil, err
}

func (d localFolder) MoveTo(dir, keep string) error { return d.move(".", dir, keep) }

func (d localFolder) move(from, dir, keep string) error {
	entries, err := fs.ReadDir(d, from)
	if err := errors.Join(err, os.MkdirAll(filepath.Join(dir, from), 0o700)); err != nil {
		return err
	}
	source, err := d.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	for _, entry := range entries {
		switch name := path.Join(from, entry.Name()); {
		case entry.IsDir() && name == keep:
		case entry.IsDir() && strings.HasPrefix(keep, name+"/"):
			err = errors.Join(err, d.move(name, dir, keep))
		default: // from the open folder, since its path may become a link
			err = errors.Join(err, unix.Renameat(int(source.(*os.File).Fd()), entry.Name(), unix.AT_FDCWD, filepath.Join(dir, name)))
		}
	}
	return err
}

func (d localFolder) Scan(names ...string) []string {
	var paths []string
	note := func(name string) {
		if !strings.HasSuffix(name, ".lock") {
			paths = append(paths, filepath.Join(d.root.Name(), name))
		} else if target, _ := d.root.Readlink(name); target == lockTarget {
			_ = d.root.Remove(name)
		}
	}
	for _, top := range names {
		note(top + ".lock")
		// A name that is missing is watched too, since it may appear.
		_ = fs.WalkDir(d, top, func(name string, _ fs.DirEntry, _ error) error {
			note(name)
			return nil
		})
	}
	return paths
}
