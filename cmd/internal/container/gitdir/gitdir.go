// Package gitdir gives a container a git folder of its own, at the path of the
// real one. Only objects, branches, tags and the worktree's own folder are
// shared; everything that could run code on the host, or holds a credential, is
// a copy or absent. docs/security.md explains the layout.
package gitdir

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"fr/devc"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// Folder is the git folder of one workspace's container.
type Folder struct {
	Runtime state.Runtime
	Repo    *gitops.Repo
	// Branch is the workspace's.
	Branch string
}

// Dir is mounted at the path of the real git folder. The container can write
// it, so fr touches it only through an os.Root.
func (v Folder) Dir() string { return v.Runtime.File("git") }

// fixed holds what the container sees but can't write.
func (v Folder) fixed(name string) string { return filepath.Join(v.Runtime.File("git-fixed"), name) }

func (v Folder) real(name string) string { return filepath.Join(v.Repo.CommonDir, name) }

// The folders of the real git folder that a container sees.
var (
	sharedFolders = []string{"objects", "refs/heads", "refs/tags", "logs/refs/heads"}
	// objects/info names other folders to mount, and refs/remotes is what origin said.
	readOnlyFolders = []string{"objects/info", "refs/remotes"}
	// These tell git on the host where the worktree's repository is, and not to prune it.
	readOnlyLinkFiles = []string{"commondir", "gitdir", "locked"}
)

// Prepare makes the view, keeping what a container left in it, and returns its mounts.
func (v Folder) Prepare(ctx context.Context, checkout gitops.Checkout) ([]devc.Mount, error) {
	own, _ := safefs.Within(v.Repo.CommonDir, checkout.GitDir)
	shared := append([]string{own}, sharedFolders...)
	if UsesLFS(v.Repo, checkout) {
		shared = append(shared, "lfs")
	}
	if err := errors.Join(os.MkdirAll(v.Dir(), 0o755), os.MkdirAll(v.fixed(""), 0o755)); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(v.Dir())
	if err != nil {
		return nil, err
	}
	defer root.Close()

	mounts := []devc.Mount{devc.Bind(v.Dir(), v.Repo.CommonDir), devc.Bind(v.fixed(""), v.real(fixedName)).ReadOnly()}
	// Docker would make a missing mount point itself, as root.
	err = root.MkdirAll(fixedName, 0o755)
	for i, name := range append(shared, readOnlyFolders...) {
		mount := devc.Bind(v.real(name), v.real(name))
		if i >= len(shared) {
			mount = mount.ReadOnly()
		}
		mounts, err = append(mounts, mount), errors.Join(err, os.MkdirAll(v.real(name), 0o777), root.MkdirAll(name, 0o755))
	}
	for _, name := range readOnlyLinkFiles {
		if path := filepath.Join(checkout.GitDir, name); exists(path) {
			mounts = append(mounts, devc.Bind(path, path).ReadOnly())
		}
	}
	// Git writes packed refs to this name first. While it is taken, a `git gc` in
	// the container can't move the shared loose refs into a private file.
	const packing = "packed-refs.new"
	mounts = append(mounts, devc.Bind(v.fixed(""), v.real(packing)).ReadOnly())
	worktreeConfig := filepath.Join(checkout.GitDir, "config.worktree")
	mounts = append(mounts, devc.Bind(v.fixed("config.worktree"), worktreeConfig).ReadOnly())

	err = errors.Join(err, root.MkdirAll(packing, 0o755), v.copyWorktreeConfig(ctx, worktreeConfig), v.writeFormat(ctx, root),
		safefs.RemoveFile(v.stampFile()))
	if err != nil {
		return nil, err
	}
	return append(mounts, Borrowed(v.Repo)...), v.Refresh(ctx)
}

// Writable lists the folders in which a container may leave files, besides the worktree's own.
func (v Folder) Writable() []string {
	dirs := []string{v.Dir(), v.real("lfs")}
	for _, name := range sharedFolders {
		dirs = append(dirs, v.real(name))
	}
	return dirs
}

// Plain is the mounts for the real git folder as it is.
func Plain(repo *gitops.Repo) []devc.Mount {
	return append([]devc.Mount{devc.Bind(repo.CommonDir, repo.CommonDir)}, Borrowed(repo)...)
}

// Borrowed is the mounts for the other repositories whose objects this one uses.
func Borrowed(repo *gitops.Repo) []devc.Mount {
	const deepest = 5 // as in git
	var mounts []devc.Mount
	seen := map[string]bool{}
	var follow func(objects string, depth int)
	follow = func(objects string, depth int) {
		listing, _ := os.ReadFile(filepath.Join(objects, "info", "alternates")) // most have none
		for line := range strings.Lines(string(listing)) {
			dir := strings.TrimSpace(line)
			if dir == "" || dir[0] == '#' {
				continue
			}
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(objects, dir)
			}
			if depth < deepest && !seen[dir] && exists(filepath.Join(dir, "pack")) {
				seen[dir], mounts = true, append(mounts, devc.Bind(dir, dir).ReadOnly())
				follow(dir, depth+1)
			}
		}
	}
	follow(filepath.Join(repo.CommonDir, "objects"), 0)
	return mounts
}

// UsesLFS reports whether the repository keeps files in Git LFS.
func UsesLFS(repo *gitops.Repo, checkout gitops.Checkout) bool {
	if exists(filepath.Join(repo.CommonDir, "lfs")) {
		return true
	}
	path := filepath.Join(checkout.Dir, ".gitattributes")
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	attributes, _ := os.ReadFile(path)
	return strings.Contains(string(attributes), "filter=lfs")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
