package gitdir

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fr/gitops"
	"fr/state/safefs"
)

// HasSubmodules reports whether git in the container keeps a checked-out submodule's repository in the private folder, where git on the
// host can't find it. It returns the folder of such repositories, as the container sees it.
func (f Folder) HasSubmodules() (string, bool) {
	folders, _ := fs.Glob(os.DirFS(f.Dir()), "worktrees/*/modules") // the pattern is well formed
	if len(folders) == 0 {
		return "", false
	}
	checkout, _ := f.Worktree.Checkout() // if git does not know the worktree, it has no submodules
	modules, _ := gitops.Checkout{GitDir: filepath.Join(f.Dir(), "worktrees", filepath.Base(checkout.GitDir))}.Modules()
	for _, module := range modules {
		config, _ := safefs.ReadFileNoFollow(filepath.Join(module.GitDir, "config"), 1<<20) // without one, it is not checked out
		if strings.Contains(string(config), "worktree = ") {
			return filepath.Join(checkout.GitDir, "modules"), true
		}
	}
	return "", false
}
