package container

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"fr/devc"
)

// chownScript makes $1 the owner of everything in the other arguments. It follows no link, because chown has -h and
// find has no -L.
const chownScript = `owner=$1; shift; find "$@" -xdev ! -user "${owner%:*}" -exec chown -h "$owner" {} +`

// chownToOperator makes the operator the owner of the files that the container's users left in the worktree and in git's folders.
func (c Container) chownToOperator(ctx context.Context, saved containerState, group Group) error {
	if owned, err := c.Worktree.IsOwned(); err != nil || !owned {
		return err
	}
	dirs, err := c.sharedGitDirs(saved)
	return errors.Join(err, c.chown(ctx, saved, group, append(dirs, c.Worktree.Dir, c.GitDir().Dir())...))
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

// chown does nothing if fr runs as root, which can change any file.
func (c Container) chown(ctx context.Context, saved containerState, group Group, dirs ...string) (err error) {
	if os.Getuid() == 0 {
		return nil
	}
	var mounts []devc.Mount
	args := []string{fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid())}
	for _, dir := range dirs {
		if dir != "" && hasForeignFiles(dir) {
			target := fmt.Sprint("/fr-reclaim/", len(mounts))
			mounts, args = append(mounts, devc.Bind(dir, target)), append(args, target)
		}
	}
	if len(mounts) == 0 {
		return nil
	}
	name := saved.Image
	if main, exists := group.Primary(); exists {
		var details devc.Details
		details, err = c.Project.Engine.Inspect(ctx, main.ID)
		name = details.Image
	}
	if err != nil || name == "" { // without an image, the later removal reports the files that it can't delete
		return err
	}
	return c.Project.Engine.AsRoot(ctx, name, mounts, chownScript, args...)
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
