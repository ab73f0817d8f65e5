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

// chownToOperator makes the operator the owner of the files that the container's users left in the worktree and the
// repository. It does nothing if fr runs as root, which can remove any file.
func (c Container) chownToOperator(ctx context.Context, saved containerState, group Group) error {
	if owned, err := c.Worktree.IsOwned(); err != nil || !owned || os.Getuid() == 0 {
		return err
	}
	checkout, err := c.Worktree.Checkout()
	if err != nil {
		return err
	}
	var mounts []devc.Mount
	args := []string{fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid())}
	for _, dir := range append([]string{checkout.Dir, checkout.GitDir}, c.GitDir().Writable()...) {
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
