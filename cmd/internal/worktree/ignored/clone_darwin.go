package ignored

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// clone makes a file that shares the source's blocks, if the file system can.
func clone(source *os.File, dest *os.Root, name string) bool {
	parent, err := dest.Open(filepath.Dir(name))
	if err != nil {
		return false
	}
	defer parent.Close()
	return unix.Fclonefileat(int(source.Fd()), int(parent.Fd()), filepath.Base(name), 0) == nil
}
