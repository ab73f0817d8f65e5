package gitdir

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"fr/devc"
	"fr/gitops"
	"fr/runner"
)

// hostPrefix is put before the path of a host folder that the container reads its objects from.
const hostPrefix = "/fr-host"

// ObjectsInside returns the path at which the container has the repository's objects.
func (f Folder) ObjectsInside() string { return hostPrefix + f.realPath("objects") }

// Mounts returns the container's git mounts: its own folder, and the repository's objects, read-only.
func (f Folder) Mounts(checkout gitops.Checkout) ([]devc.Mount, error) {
	objects := f.realPath("objects")
	mounts := []devc.Mount{
		devc.Bind(f.Dir(), f.Worktree.Repo.CommonDir), devc.Bind(objects, hostPrefix+objects).ReadOnly(),
		// go-git takes the path of an alternate as relative to the worktree's git folder, and follows no link out of that.
		devc.Bind(objects, checkout.GitDir+hostPrefix+objects).ReadOnly(),
	}
	mounts = append(mounts, alternateMounts(objects, hostPrefix+objects)...)
	if _, err := runner.Find("git-lfs"); err != nil && !UsesLFS(f.Worktree.Repo, checkout) { // a branch may begin to use it
		return mounts, nil
	}
	// Git LFS looks for its own objects beside those of each alternate.
	lfs := f.realPath(lfsObjects)
	return append(mounts, devc.Bind(lfs, hostPrefix+lfs).ReadOnly()), os.MkdirAll(lfs, 0o777)
}

// PlainMounts returns the mounts that share the whole real git folder, for `git_mount: plain`.
func PlainMounts(repo *gitops.Repo) []devc.Mount {
	objects := filepath.Join(repo.CommonDir, "objects")
	return append([]devc.Mount{devc.Bind(repo.CommonDir, repo.CommonDir)}, alternateMounts(objects, objects)...)
}

// alternateMounts returns read-only mounts for the folders that an objects folder borrows from through info/alternates. The container
// has that objects folder at target.
func alternateMounts(objects, target string) []devc.Mount {
	const deepest = 5 // git's own limit
	var mounts []devc.Mount
	seen := map[string]bool{}
	var follow func(objects, target string, depth int)
	follow = func(objects, target string, depth int) {
		listing, _ := os.ReadFile(filepath.Join(objects, "info", "alternates")) // most repositories have no such file
		for line := range strings.Lines(string(listing)) {
			line = strings.TrimSpace(line)
			if line == "" || line[0] == '#' {
				continue
			}
			dir, inside := line, line
			if !filepath.IsAbs(line) {
				dir, inside = filepath.Join(objects, line), path.Join(target, line)
			}
			if depth < deepest && !seen[inside] && exists(filepath.Join(dir, "pack")) {
				seen[inside], mounts = true, append(mounts, devc.Bind(dir, inside).ReadOnly())
				follow(dir, inside, depth+1)
			}
		}
	}
	follow(objects, target, 0)
	return mounts
}
