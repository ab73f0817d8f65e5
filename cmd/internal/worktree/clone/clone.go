// Package clone copies trees of files as fast as the disk allows: by reflinks where it has them, and otherwise in parallel. A copy never
// shares a file with its original. It follows no link, since a container may have written either side.
package clone

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// Tree copies a folder to a new one, with modes and times, and as root with owners. It leaves out sockets, pipes and devices, and each name
// for which skip, which may be nil, is true. It returns the size of the files.
func Tree(ctx context.Context, from, to string, skip func(name string) bool) (int64, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if err := os.Mkdir(to, 0o700); err != nil {
		return 0, err
	}
	c := &copier{ctx: ctx, fail: fail, from: from, skip: skip, asRoot: os.Geteuid() == 0}
	c.helpers = make(chan struct{}, min(2*runtime.GOMAXPROCS(0), 16))
	c.mayShare.Store(true)
	c.check(".", c.inFolders(unix.AT_FDCWD, from, unix.AT_FDCWD, to, func(source *os.File, dest int) error {
		return c.fill(source, dest, ".")
	}))
	return c.size.Load(), context.Cause(ctx)
}

// copier is the state of one call of Tree.
type copier struct {
	ctx  context.Context
	fail context.CancelCauseFunc
	from string
	skip func(name string) bool
	// helpers has a token for each goroutine besides the caller's.
	helpers chan struct{}
	asRoot  bool
	// mayShare is true until the disk has refused a reflink.
	mayShare atomic.Bool
	size     atomic.Int64
}

// check ends the copy at an error. A file that has vanished meanwhile is none.
func (c *copier) check(name string, err error) {
	if err != nil && !errors.Is(err, errVanished) {
		c.fail(&fs.PathError{Op: "copy", Path: filepath.Join(c.from, name), Err: err})
	}
}

var errVanished = errors.New("it is gone")

func ofSource(err error) error {
	if errors.Is(err, unix.ENOENT) {
		return errVanished
	}
	return err
}

// retry repeats a system call that a signal has interrupted, as one of Go's own can on some file systems.
func retry(call func() (int, error)) (int, error) {
	for {
		if result, err := call(); !errors.Is(err, syscall.EINTR) {
			return result, err
		}
	}
}

func openAt(dir int, name string, flags int, mode uint32) (int, error) {
	return retry(func() (int, error) { return unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, mode) })
}

func (c *copier) inFolders(fromDir int, from string, toDir int, to string, act func(source *os.File, dest int) error) error {
	fd, err := openAt(fromDir, from, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return ofSource(err)
	}
	source := os.NewFile(uintptr(fd), from)
	defer source.Close()
	dest, err := openAt(toDir, to, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	return errors.Join(act(source, dest), unix.Close(dest))
}

// fill copies what is in one folder. It hands each subfolder to a helper if one is free, and waits for them.
func (c *copier) fill(source *os.File, dest int, folder string) error {
	entries, err := source.ReadDir(-1)
	from := int(source.Fd())
	var subfolders sync.WaitGroup
	defer subfolders.Wait()
	for _, entry := range entries {
		base, name := entry.Name(), path.Join(folder, entry.Name())
		switch {
		case c.ctx.Err() != nil:
			return nil
		case c.skip != nil && c.skip(name):
		case entry.IsDir():
			select {
			case c.helpers <- struct{}{}:
				subfolders.Go(func() { c.check(name, c.copyFolder(from, dest, base, name)); <-c.helpers })
			default:
				c.check(name, c.copyFolder(from, dest, base, name))
			}
		case entry.Type().IsRegular():
			c.check(name, c.copyFile(from, dest, base))
		case entry.Type() == fs.ModeSymlink:
			c.check(name, c.copyLink(from, dest, base))
		}
	}
	return err
}

func (c *copier) copyFolder(from, to int, base, name string) error {
	if err := unix.Mkdirat(to, base, 0o700); err != nil {
		return err
	}
	return c.inFolders(from, base, to, base, func(source *os.File, dest int) error {
		var stat unix.Stat_t
		if err := errors.Join(unix.Fstat(int(source.Fd()), &stat), c.fill(source, dest, name)); err != nil {
			return err
		}
		return c.finish(dest, to, base, &stat, 0o700)
	})
}

func (c *copier) copyFile(from, to int, base string) error {
	source, err := openAt(from, base, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return ofSource(err)
	}
	defer func() { _ = unix.Close(source) }()
	var stat unix.Stat_t
	if err := unix.Fstat(source, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return err
	}
	c.size.Add(stat.Size)
	mode := uint32(stat.Mode) & 0o777 &^ umask //nolint:unconvert // it is narrower on macOS
	dest, err := c.create(source, to, base, mode, stat.Size)
	if err != nil {
		return err
	}
	return errors.Join(c.finish(dest, to, base, &stat, mode), unix.Close(dest))
}

// umask is read at start-up, since reading it means changing it for a moment.
var umask = func() uint32 {
	mask := syscall.Umask(0)
	syscall.Umask(mask)
	return uint32(mask)
}()

// finish gives a file or folder the owner, the mode and the times of its original. It has the mode made so far. A file loses its set-id
// bits.
func (c *copier) finish(fd, parent int, base string, stat *unix.Stat_t, made uint32) (err error) {
	if c.asRoot && (stat.Uid != 0 || stat.Gid != 0) {
		err = unix.Fchown(fd, int(stat.Uid), int(stat.Gid))
	}
	mode := uint32(stat.Mode) & 0o777 //nolint:unconvert // it is narrower on macOS
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		mode |= uint32(stat.Mode) & (unix.S_ISGID | unix.S_ISVTX) //nolint:unconvert // likewise
	}
	if mode != made {
		err = errors.Join(err, unix.Fchmod(fd, mode))
	}
	return errors.Join(err, unix.UtimesNanoAt(parent, base, []unix.Timespec{stat.Atim, stat.Mtim}, unix.AT_SYMLINK_NOFOLLOW))
}

func (c *copier) copyLink(from, to int, base string) error {
	var stat unix.Stat_t
	target := make([]byte, unix.PathMax)
	length, err := unix.Readlinkat(from, base, target)
	if err == nil {
		err = unix.Fstatat(from, base, &stat, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return ofSource(err)
	}
	if err := unix.Symlinkat(string(target[:length]), to, base); err != nil {
		return err
	}
	if c.asRoot {
		err = unix.Fchownat(to, base, int(stat.Uid), int(stat.Gid), unix.AT_SYMLINK_NOFOLLOW)
	}
	return errors.Join(err, unix.UtimesNanoAt(to, base, []unix.Timespec{stat.Atim, stat.Mtim}, unix.AT_SYMLINK_NOFOLLOW))
}
