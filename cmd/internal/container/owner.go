package container

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// hasForeignFiles reports whether a folder holds something that is not the operator's.
func hasForeignFiles(dir string) bool {
	found := false
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err != nil {
			found = errors.Is(err, fs.ErrPermission)
		} else if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			found = int(stat.Uid) != os.Getuid()
		}
		if found {
			return filepath.SkipAll
		}
		return nil
	})
	return found
}
