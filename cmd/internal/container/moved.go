package container

import (
	"cmp"
	"context"
	"path/filepath"

	"fr/state/safefs"
)

// mountedFrom returns the real path that the worktree had when the container mounted it.
func (c Container) mountedFrom(saved containerState) string {
	return cmp.Or(saved.Worktree, c.Worktree.MadeAt())
}

// followMove stops the containers of a worktree that has been moved, with a link left in its place. A move to another disk copies the
// files, and a running container goes on seeing the deleted ones. The next start follows the link.
func (c Container) followMove(ctx context.Context, saved *containerState, group Group) (_ Group, err error) {
	from := c.mountedFrom(*saved)
	if from == c.Worktree.Dir || saved.Phase == missing {
		return group, nil
	}
	if len(group.activeIDs()) > 0 {
		if commands, err := c.Commands(ctx); err != nil || len(commands) > 0 {
			c.Project.Log.Warnf("the worktree has moved, and its container may not see it until `%s`", c.Owner.Remedy(Restart))
			return group, err
		}
		c.Project.Log.Noticef("the worktree of %s has moved, so its container is restarted", c.Owner.Name())
		if group, err = c.stopGroup(ctx, saved, group, false); err != nil {
			return nil, err
		}
	}
	for source, pinned := range saved.Binds {
		if name, inside := safefs.Within(from, pinned); inside {
			saved.Binds[source] = filepath.Join(c.Worktree.Dir, name)
		}
	}
	saved.Worktree = c.Worktree.Dir
	return group, c.saveState(saved, saved.Phase)
}
