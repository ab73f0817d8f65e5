// Package gitdir gives a container a git folder of its own, at the path of the
// real one. Only objects, branches, tags and the worktree's own folder are
// shared; everything that could run code on the host, or holds a credential, is
// a copy or absent. docs/security.md explains the layout.
package gitdir

import (
	"context"
	"errors"
	"fmt"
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
	// Branch is the workspace's branch.
	Branch string
}

// Dir returns the host folder that is mounted at the path of the real git folder. The container can write it, so fr
// accesses it only through an os.Root.
func (f Folder) Dir() string { return f.Runtime.File("git") }

// readOnlyPath returns the host path of a file that the container can read but not write.
func (f Folder) readOnlyPath(name string) string {
	return filepath.Join(f.Runtime.File("git-fixed"), name)
}

// realPath returns the path of a file in the real git folder.
func (f Folder) realPath(name string) string { return filepath.Join(f.Repo.CommonDir, name) }

// The parts of the real git folder that are mounted into a container.
var (
	sharedFolders = []string{"objects", "refs/heads", "refs/tags", "logs/refs/heads"}
	// objects/info names other folders for fr to mount, and refs/remotes holds what was fetched from origin.
	readOnlyFolders = []string{"objects/info", "refs/remotes"}
	// These files link the worktree to its repository for git on the host, and keep git from pruning it.
	readOnlyLinkFiles = []string{"commondir", "gitdir", "locked"}
)

// Prepare creates or updates the container's git folder, keeping what an earlier container left in it, and returns its
// mounts.
func (f Folder) Prepare(ctx context.Context, checkout gitops.Checkout) ([]devc.Mount, error) {
	own, _ := safefs.Within(f.Repo.CommonDir, checkout.GitDir)
	shared := append([]string{own}, sharedFolders...)
	if UsesLFS(f.Repo, checkout) {
		shared = append(shared, "lfs")
	}
	if err := errors.Join(os.MkdirAll(f.Dir(), 0o755), os.MkdirAll(f.readOnlyPath(""), 0o755)); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(f.Dir())
	if err != nil {
		return nil, err
	}
	defer root.Close()

	mounts := []devc.Mount{devc.Bind(f.Dir(), f.Repo.CommonDir), devc.Bind(f.readOnlyPath(""), f.realPath(readOnlyName)).ReadOnly()}
	// Docker would make a missing mount point itself, as root.
	err = root.MkdirAll(readOnlyName, 0o755)
	for i, name := range append(shared, readOnlyFolders...) {
		mount := devc.Bind(f.realPath(name), f.realPath(name))
		if i >= len(shared) {
			mount = mount.ReadOnly()
		}
		mounts, err = append(mounts, mount), errors.Join(err, os.MkdirAll(f.realPath(name), 0o777), root.MkdirAll(name, 0o755))
	}
	for _, name := range readOnlyLinkFiles {
		if path := filepath.Join(checkout.GitDir, name); exists(path) {
			mounts = append(mounts, devc.Bind(path, path).ReadOnly())
		}
	}
	// Git writes packed refs to this name first. Mounting a folder there stops `git gc` in the container from moving
	// the shared loose refs into a private file.
	const packing = "packed-refs.new"
	mounts = append(mounts, devc.Bind(f.readOnlyPath(""), f.realPath(packing)).ReadOnly())
	worktreeConfig := filepath.Join(checkout.GitDir, "config.worktree")
	mounts = append(mounts, devc.Bind(f.readOnlyPath("config.worktree"), worktreeConfig).ReadOnly())

	err = errors.Join(err, root.MkdirAll(packing, 0o755), f.copyWorktreeConfig(ctx, worktreeConfig), f.writeFormat(ctx, root),
		safefs.RemoveFile(f.stampFile()))
	if err != nil {
		return nil, fmt.Errorf("prepare the container's git folder: %w", err)
	}
	return append(mounts, alternateMounts(f.Repo)...), f.Refresh(ctx)
}

// Writable lists the folders in which a container may leave files, besides the worktree's own.
func (f Folder) Writable() []string {
	dirs := []string{f.Dir(), f.realPath("lfs")}
	for _, name := range sharedFolders {
		dirs = append(dirs, f.realPath(name))
	}
	return dirs
}

// PlainMounts returns the mounts that share the whole real git folder, for `git_mount: plain`.
func PlainMounts(repo *gitops.Repo) []devc.Mount {
	return append([]devc.Mount{devc.Bind(repo.CommonDir, repo.CommonDir)}, alternateMounts(repo)...)
}

// alternateMounts returns read-only mounts for the object folders that this repository borrows from through
// objects/info/alternates.
func alternateMounts(repo *gitops.Repo) []devc.Mount {
	const deepest = 5 // git's own limit
	var mounts []devc.Mount
	seen := map[string]bool{}
	var follow func(objects string, depth int)
	follow = func(objects string, depth int) {
		listing, _ := os.ReadFile(filepath.Join(objects, "info", "alternates")) // most repositories have no such file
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
