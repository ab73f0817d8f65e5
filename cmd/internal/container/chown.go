package container

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"fr/devc"
)

// chownScript makes $1 the owner of the files that match the rest of its arguments, which are for find. It follows no link, because chown
// has -h and find has no -L.
const chownScript = `owner=$1; shift; find "$@" -exec chown -h "$owner" {} +`

func operatorIDs() string { return fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()) }

// chownToOperator makes the operator the owner of the files that the container's users left in the worktree, in git's folders, and
// in the agents' home.
func (c Container) chownToOperator(ctx context.Context, saved containerState, group Group) error {
	if owned, err := c.Worktree.IsOwned(); err != nil || !owned {
		return err
	}
	dirs, err := c.sharedGitDirs(saved)
	return errors.Join(err, c.chown(ctx, saved, group, append(dirs, c.Worktree.Dir, c.GitDir().Dir(), c.agentFolders().Home.OnHost)...))
}

// sharedGitDirs returns the parts of the real git folder in which a container without a private one leaves files.
func (c Container) sharedGitDirs(saved containerState) ([]string, error) {
	if saved.PrivateGit {
		return nil, nil
	}
	checkout, err := c.Worktree.Checkout()
	dirs := []string{checkout.GitDir}
	for _, name := range []string{"objects", "refs/heads", "refs/tags", "logs/refs/heads", "lfs"} {
		dirs = append(dirs, filepath.Join(c.Project.Git.CommonDir, name))
	}
	return dirs, err
}

// reclaimShared is for old containers that are about to be replaced, and that may have had no private git folder.
func (c Container) reclaimShared(ctx context.Context, old Group) error {
	saved, err := c.loadState()
	if err != nil || len(old) == 0 || saved.PrivateGit {
		return err
	}
	dirs, err := c.sharedGitDirs(saved)
	return errors.Join(err, c.chown(ctx, saved, old, append(dirs, c.GitDir().Dir())...))
}

func (c Container) reclaimGitDir(ctx context.Context) error {
	saved, group, err := c.stateAndGroup(ctx)
	if err != nil {
		return err
	}
	return c.chown(ctx, saved, group, c.GitDir().Dir())
}

// chown gives the operator every file in some folders. It does nothing if fr runs as root, which can change any file.
func (c Container) chown(ctx context.Context, saved containerState, group Group, dirs ...string) error {
	if os.Getuid() == 0 {
		return nil
	}
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" || !hasForeignFiles(dir) })
	if len(dirs) == 0 {
		return nil
	}
	rootless, err := c.Project.Engine.IsRootless(ctx)
	switch {
	case err != nil:
		return err
	case rootless: // the operator is root in its containers
		return c.runChown(ctx, saved, group, dirs, "0:0", "!", "-user", "0")
	}
	return c.runChown(ctx, saved, group, dirs, operatorIDs(), "!", "-user", strconv.Itoa(os.Getuid()))
}

// chownRootsFiles gives the operator only those files in the worktree that belong to the container's root.
func (c Container) chownRootsFiles(ctx context.Context, saved containerState, group Group) error {
	if owned, err := c.Worktree.IsOwned(); err != nil || !owned {
		return err
	}
	rootless, err := c.Project.Engine.IsRootless(ctx)
	switch {
	case err != nil || (rootless && isRoot(saved.User)): // root is the operator already
		return err
	case rootless: // where the operator is mapped to the container's user, root gets the first of the other ids
		return c.runChown(ctx, saved, group, []string{c.Worktree.Dir}, "0:0", "-user", "1")
	}
	return c.runChown(ctx, saved, group, []string{c.Worktree.Dir}, operatorIDs(), "-user", "0")
}

// runChown changes the owner of the files that pass a test of find, in a temporary container that has nothing but those folders.
func (c Container) runChown(ctx context.Context, saved containerState, group Group, dirs []string, owner string, test ...string) error {
	name, err := c.imageForChown(ctx, saved, group)
	if err != nil || name == "" { // without an image, a later removal reports the files that it can't delete
		return err
	}
	var mounts []devc.Mount
	var targets []string
	for i, dir := range dirs {
		targets = append(targets, fmt.Sprint("/fr-reclaim/", i))
		mounts = append(mounts, devc.Bind(dir, targets[i]))
		// The image is the branch's, and may no more change the .git file than the workspace's container may.
		if info, err := os.Lstat(filepath.Join(dir, ".git")); err == nil && info.Mode().IsRegular() && saved.PrivateGit {
			mounts = append(mounts, devc.Bind(filepath.Join(dir, ".git"), targets[i]+"/.git").ReadOnly())
		}
	}
	return c.Project.Engine.AsRoot(ctx, name, mounts, chownScript, slices.Concat([]string{owner}, targets, []string{"-xdev"}, test)...)
}

// imageForChown returns the image of the primary container, or else the one that now has its name, or else "". With the containerd store,
// an image is gone as soon as a new build takes its name, even while a container uses it.
func (c Container) imageForChown(ctx context.Context, saved containerState, group Group) (string, error) {
	names := []string{saved.Image}
	if main, exists := group.Primary(); exists {
		details, err := c.Project.Engine.Inspect(ctx, main.ID)
		if err != nil {
			return "", err
		}
		names = []string{details.Image, saved.Image}
	}
	return c.firstImage(ctx, names...)
}

// firstImage returns the first of some names that the engine has an image of, or "".
func (c Container) firstImage(ctx context.Context, names ...string) (string, error) {
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
		if found, err := c.Project.Engine.InspectImage(ctx, name); err != nil || found != nil {
			return name, err
		}
	}
	return "", nil
}

// hasForeignFiles reports whether a folder holds anything that the operator does not own or may not read.
func hasForeignFiles(dir string) bool {
	return filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if errors.Is(err, fs.ErrPermission) {
			return err
		} else if err != nil {
			return nil //nolint:nilerr // a file that has vanished needs no new owner
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) != os.Getuid() {
			return fs.ErrPermission
		}
		return nil
	}) != nil
}
