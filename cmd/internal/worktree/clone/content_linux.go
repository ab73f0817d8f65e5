package clone

import (
	"errors"

	"golang.org/x/sys/unix"
)

// create makes a file with the first size bytes of another, and returns it open.
func (c *copier) create(source, parent int, base string, mode uint32, size int64) (int, error) {
	dest, err := openAt(parent, base, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode)
	if err != nil || size == 0 {
		return dest, err
	}
	if c.mayShare.Load() {
		err := unix.IoctlFileClone(dest, source)
		if err == nil {
			return dest, nil
		} else if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.EXDEV) || errors.Is(err, unix.ENOTTY) {
			c.mayShare.Store(false)
		}
	}
	for sent := 1; size > 0 && sent > 0; size -= int64(sent) { // it sends none if the file has shrunk
		if sent, err = retry(func() (int, error) { return unix.Sendfile(dest, source, nil, int(min(size, 1<<30))) }); err != nil {
			return 0, errors.Join(err, unix.Close(dest))
		}
	}
	return dest, nil
}

// Flush writes all that is pending on a folder's disk.
func Flush(dir string) error {
	fd, err := openAt(unix.AT_FDCWD, dir, unix.O_RDONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(unix.Syncfs(fd), unix.Close(fd))
}
