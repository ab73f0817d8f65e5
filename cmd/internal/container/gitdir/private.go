package gitdir

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"fr/gitops"
	"fr/state/safefs"
)

// PrivateTips returns the commits that only the container's git folder refers to: the container's stash, its refs
// outside the shared folders, and the HEADs of worktrees that it added. Git on the host does not see these refs.
func (f Folder) PrivateTips() ([]gitops.Tip, error) {
	root, err := os.OpenRoot(f.Dir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer root.Close()
	var tips []gitops.Tip
	collect := func(file, name string, field int) error {
		if info, err := root.Lstat(file); errors.Is(err, fs.ErrNotExist) || (err == nil && !info.Mode().IsRegular()) {
			return nil
		}
		text, err := safefs.ReadFileIn(root.Name(), file, 64<<20)
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) > field && gitops.OID(fields[field]).IsFull() {
				tips = append(tips, gitops.Tip{Name: name, ID: gitops.OID(fields[field])})
			}
		}
		return err
	}
	heads, _ := fs.Glob(root.FS(), "worktrees/*/HEAD") // the pattern is well formed
	err = collect("logs/refs/stash", "stash", 1)
	for _, head := range heads {
		err = errors.Join(err, collect(head, "container-worktree", 0))
	}
	// The shared folders are only mount points here.
	walkErr := fs.WalkDir(root.FS(), "refs", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && file != "refs/stash" && path.Ext(file) != ".lock" {
			return collect(file, "container-ref", 0)
		} else if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return tips, errors.Join(err, walkErr)
}
