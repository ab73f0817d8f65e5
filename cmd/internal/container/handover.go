package container

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"fr/cmd/internal/ui"
	"fr/runner"
	"fr/state/safefs"
)

// This file gives the operator the files that root made in the worktree, while the workspace lives. Root can use them just as before. The
// files of any other user are left until the removal, because a service such as a database would lose its access to them.

// handedOverFile is in the runtime folder. No folder that was last changed before its time holds a file of root's.
const handedOverFile = "handed-over"

// mayGetRootsFiles is false for a root operator, who can change any file, and on macOS, where the engines' file sharing hides the owners.
func mayGetRootsFiles() bool { return runtime.GOOS == "linux" && os.Getuid() != 0 }

func isRoot(user string) bool {
	name, _, _ := strings.Cut(user, ":")
	return name == "root" || name == "0"
}

// handOver looks at the whole worktree, and works whether or not the container runs. A failure is only a warning.
func (c Container) handOver(ctx context.Context) {
	if !mayGetRootsFiles() || !hasForeignFiles(c.Worktree.Dir) {
		return
	}
	saved, group, err := c.stateAndGroup(ctx)
	if err == nil {
		err = c.chownRootsFiles(ctx, saved, group)
	}
	c.warnIfNotHandedOver(err)
}

func (c Container) warnIfNotHandedOver(err error) {
	if err != nil {
		c.Project.Log.Warnf("files that root made in the worktree could not be given to you: %s", ui.OneLine(err))
		c.Project.Log.Detailf("next: run `%s`, which tries again", c.Owner.Remedy(Restart))
	}
}

// handOverAfterCommand returns the function to call after a command. If the command runs as root, that function hands over its files. It
// looks only into folders that have changed, and starts no process unless it finds something.
func (c Container) handOverAfterCommand(ctx context.Context, saved containerState) func() {
	if !mayGetRootsFiles() || !isRoot(saved.User) {
		return func() {}
	}
	stamp := c.Worktree.Runtime().File(handedOverFile)
	since := safefs.ModTime(stamp)
	return func() {
		const clockSlack = 20 * time.Millisecond // the kernel stamps files with a coarser clock
		began := time.Now().Add(-clockSlack)
		err := c.chownInContainer(ctx, saved, since)
		if err == nil {
			_, _ = safefs.Touch(stamp), os.Chtimes(stamp, began, began) // without it, the next command looks at more
		} else if !c.isStopping(ctx, saved) {
			c.warnIfNotHandedOver(err)
		}
	}
}

// chownInContainer is much faster than a temporary container. It is only for a container whose user is root, since any other could gain
// root's files there by replacing a folder with a link at the right moment.
func (c Container) chownInContainer(ctx context.Context, saved containerState, since time.Time) error {
	found, closed := rootsFiles(c.Worktree.Dir, ".", since)
	if len(found) == 0 {
		return nil
	}
	details, err := c.Project.Engine.Inspect(ctx, saved.ContainerID)
	if err != nil {
		return err
	}
	for i, name := range found {
		found[i] = path.Join(saved.Root, name)
	}
	// Where something else is mounted, the same path means another file in the container.
	for _, mount := range details.Mounts {
		if rest, nested := safefs.Within(saved.Root, mount.Destination); nested && rest != "." {
			found = slices.DeleteFunc(found, func(name string) bool { return strings.HasPrefix(name+"/", mount.Destination+"/") })
		}
	}
	const perCall, mostInScript = 100, 50_000
	if closed || len(found) > mostInScript {
		_, group, err := c.stateAndGroup(ctx)
		return errors.Join(err, c.chownRootsFiles(ctx, saved, group))
	} else if len(found) == 0 {
		return nil
	}
	script := "command -v chown >/dev/null || { echo 'the image has no chown' >&2; exit 1; }\n"
	for names := range slices.Chunk(found, perCall) {
		script += `chown -h "$1" ` + runner.Join(names...) + " 2>/dev/null\n" // a file may have been deleted meanwhile
	}
	_, err = c.login(saved).Script(ctx, script+"true", operatorIDs())
	return err
}

// rootsFiles lists what root owns under a folder of the worktree, in the folders that have changed since a time. closed means that root has
// a folder there that the operator can't look into.
func rootsFiles(worktree, folder string, since time.Time) (found []string, closed bool) {
	var self, child unix.Stat_t
	dir, err := os.OpenFile(filepath.Join(worktree, folder), os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if errors.Is(err, fs.ErrPermission) {
		return nil, unix.Lstat(filepath.Join(worktree, folder), &self) == nil && self.Uid == 0
	} else if err != nil {
		return nil, false
	}
	defer dir.Close()
	changed := unix.Fstat(int(dir.Fd()), &self) == nil && !time.Unix(self.Ctim.Unix()).Before(since)
	entries, _ := dir.ReadDir(-1) // it may have been deleted meanwhile
	for _, entry := range entries {
		if changed && unix.Fstatat(int(dir.Fd()), entry.Name(), &child, unix.AT_SYMLINK_NOFOLLOW) == nil && child.Uid == 0 {
			found = append(found, path.Join(folder, entry.Name()))
		}
		if entry.IsDir() {
			below, closedBelow := rootsFiles(worktree, path.Join(folder, entry.Name()), since)
			found, closed = append(found, below...), closed || closedBelow
		}
	}
	return found, closed
}
