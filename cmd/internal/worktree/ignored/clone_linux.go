package ignored

import (
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a file that shares the source's blocks, if the file system can.
func clone(source *os.File, dest *os.Root, name string) bool {
	out, err := dest.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return false
	}
	defer out.Close()
	if unix.IoctlFileClone(int(out.Fd()), int(source.Fd())) != nil {
		_ = dest.Remove(name)
		return false
	}
	return true
}
