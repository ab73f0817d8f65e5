package gitops

import (
	"io/fs"
	"os"
	"path/filepath"
)

// LinkError reports a symbolic link in a part of the git folder that containers can write. Git would follow the
// link, and so could be made to write anywhere on the host.
type LinkError struct{ Path string }

func (e *LinkError) Error() string {
	return e.Path + " is a symbolic link, which git never makes there"
}

// checkBranchPaths returns a *LinkError if the path to a branch's ref or reflog includes a symbolic link.
func (r *Repo) checkBranchPaths(branch string) error {
	for _, top := range []string{localPrefix, "logs/" + localPrefix} {
		for name := branch; name != "."; name = filepath.Dir(name) {
			path := filepath.Join(r.CommonDir, top, name)
			if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
				return &LinkError{Path: path}
			}
		}
	}
	return nil
}

// checkObjectPaths returns a *LinkError if there is a symbolic link directly in the objects folder.
func (r *Repo) checkObjectPaths() error {
	objects := filepath.Join(r.CommonDir, "objects")
	entries, err := os.ReadDir(objects)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			return &LinkError{Path: filepath.Join(objects, entry.Name())}
		}
	}
	return err
}
