package gitdir

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/ui"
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
	dir := f.ownFolder(checkout.GitDir)
	if dir == "" {
		return "", false
	}
	modules, _ := gitops.Checkout{GitDir: dir}.Modules()
	for _, module := range modules {
		config, _ := safefs.ReadFileNoFollow(filepath.Join(module.GitDir, "config"), 1<<20) // without one, it is not checked out
		if strings.Contains(string(config), "worktree = ") {
			return filepath.Join(checkout.GitDir, "modules"), true
		}
	}
	return "", false
}

// SeenAt returns the host folder that the container has at the path of its worktree's git folder, or "" if that can't be told.
func (f Folder) SeenAt(gitDir string) string {
	if !exists(f.Dir()) { // it shares the real one
		return safefs.RealPath(gitDir)
	}
	return f.ownFolder(gitDir)
}

// noteHostSubmodules warns, once, of a submodule whose repository git has put in the real git folder. It is not copied to the container,
// because its settings may hold a credential.
func (r *run) noteHostSubmodules() {
	var modules map[string]gitops.Checkout
	if r.host != nil {
		modules, _ = r.checkout.Modules() // only for the notice
	}
	if len(modules) > r.ledger.Copies.HostModules {
		r.Notify("git in the container can't read submodules that were cloned on the host: %s\n"+
			"next: run `git submodule deinit` for them on the host, then `git submodule update --init` in the container",
			ui.ShortList(slices.Sorted(maps.Keys(modules))))
	}
	r.ledger.Copies.HostModules = len(modules)
}
