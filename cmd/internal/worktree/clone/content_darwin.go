package clone

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"
)

// create makes a file with the first size bytes of another, and returns it open.
func (c *copier) create(source, parent int, base string, mode uint32, size int64) (int, error) {
	if c.mayShare.Load() {
		if unix.Fclonefileat(source, parent, base, 0) == nil {
			dest, err := openAt(parent, base, unix.O_RDONLY, 0)
			return dest, errors.Join(err, unix.Fchmod(dest, mode))
		}
		c.mayShare.Store(false)
	}
	dest, err := openAt(parent, base, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode)
	if err != nil {
		return 0, err
	}
	if _, err := io.Copy(descriptor(dest), io.LimitReader(descriptor(source), size)); err != nil {
		return 0, errors.Join(err, unix.Close(dest))
	}
	return dest, nil
}

// descriptor reads and writes a file that its caller closes.
type descriptor int

func (d descriptor) Read(buffer []byte) (int, error) {
	count, err := retry(func() (int, error) { return unix.Read(int(d), buffer) })
	if count == 0 && err == nil {
		err = io.EOF
	}
	return max(count, 0), err
}

func (d descriptor) Write(data []byte) (int, error) {
	count, err := retry(func() (int, error) { return unix.Write(int(d), data) })
	return max(count, 0), err
}

// Flush writes all that is pending on a folder's disk.
func Flush(string) error { return unix.Sync() }
