package gitops

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Modules returns the submodule repositories in a checkout's git folder, keyed by name, whether or not they are
// checked out. They have no Dir, and are hardened like the result of Nested.
func (c Checkout) Modules() (map[string]Checkout, error) {
	modules := map[string]Checkout{}
	top := filepath.Join(c.GitDir, "modules")
	err := filepath.WalkDir(top, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		module := Checkout{GitDir: dir, hardening: &hardening{commonDir: dir, nested: true}}
		if !module.IsRepository() {
			return nil
		}
		modules[strings.TrimPrefix(dir, top+"/")] = module
		return fs.SkipDir
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return modules, err
}

// IsRepository reports whether a checkout from Nested or Modules has a HEAD file and an objects folder.
func (c Checkout) IsRepository() bool {
	head, err := os.Lstat(filepath.Join(c.GitDir, "HEAD"))
	if err != nil || !head.Mode().IsRegular() {
		return false
	}
	objects, err := os.Stat(filepath.Join(c.hardening.commonDir, "objects"))
	return err == nil && objects.IsDir()
}

// Encloses reports whether the objects and refs of a nested checkout are stored inside c's working tree or git
// folder. If not, they belong to another repository and survive the removal of c.
func (c Checkout) Encloses(nested Checkout) bool {
	for _, part := range []string{"objects", "refs"} {
		place, err := filepath.EvalSymlinks(filepath.Join(nested.hardening.commonDir, part))
		inside := func(dir string) bool { return dir != "" && strings.HasPrefix(place, dir+"/") }
		if err != nil || (!inside(c.Dir) && !inside(c.GitDir)) {
			return false
		}
	}
	return true
}
