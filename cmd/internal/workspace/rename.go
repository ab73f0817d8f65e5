package workspace

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace/session"
	"fr/gitops"
	"fr/state"
)

// FollowRenames gives each workspace whose branch was renamed with `git branch -m` the new name. Its folder and its container stay as they
// are. Unless a worktree is off its branch, this only reads a few files for each.
func FollowRenames(ctx context.Context, p *repo.Project) {
	listing, _ := p.Store.List() // the command itself reports that
	for _, record := range listing.Records {
		w := Workspace{Project: p, Record: record}
		if err := w.followRename(ctx); err != nil && ctx.Err() == nil {
			p.Log.Warnf("the workspace of %s could not follow its branch to a new name: %s", record.Branch, ui.OneLine(err))
		}
	}
}

func (w Workspace) followRename(ctx context.Context) error {
	old := w.Record.Branch
	checkout, err := w.Worktree().Checkout()
	if err != nil || checkout.GitDir == "" || !w.Record.Mode().OwnsWorktree() || w.Record.Pending || w.CheckOwner() != nil {
		return nil //nolint:nilerr // commands report a workspace that is in such a state
	}
	// A workspace has two records while it is renamed, and the locator says which one counts.
	if locator, _ := w.Runtime().Locator(); locator.Branch != "" && locator.Branch != old {
		if twin, err := w.Project.Store.Find(locator.Branch); err == nil && twin.Worktree == w.Record.Worktree {
			return w.withBothLocks(twin.Branch, func() error { return w.rename(ctx, checkout, twin.Branch) })
		}
	}
	if checkout.IsOn(old) && (!w.hasContainer() || !w.container().GitDir().HasLeft(checkout)) {
		return nil
	}
	_ = w.SyncGitQuietly(ctx) // the command itself reports a failure
	name, err := checkout.Branch(ctx)
	if err != nil || name == "" || name == old {
		return nil //nolint:nilerr // likewise
	}
	return w.withBothLocks(name, func() error {
		if renamed, err := w.wasRenamedTo(ctx, name); err != nil || !renamed {
			return err
		}
		return w.rename(ctx, checkout, name)
	})
}

// withBothLocks calls change while it holds the locks of the workspace and of another branch. It does nothing if either is taken, or if
// the workspace's record is gone by then.
func (w Workspace) withBothLocks(other string, change func() error) error {
	for _, branch := range []string{w.Record.Branch, other} {
		lock, err := w.Project.Store.TryLockWorkspace(branch)
		if err != nil || lock == nil {
			return err
		}
		defer lock.Release()
	}
	if current, _ := w.Project.Store.Find(w.Record.Branch); current.Worktree != w.Record.Worktree {
		return nil // another command has got there first
	}
	return change()
}

// wasRenamedTo reports whether name, which the worktree has checked out, has taken the place of the workspace's branch. If that happened
// in the container, it finishes the rename on the host, where a sync only adds the new name.
func (w Workspace) wasRenamedTo(ctx context.Context, name string) (bool, error) {
	p, old := w.Project, w.Record.Branch
	if other, err := p.Store.Find(name); !errors.Is(err, fs.ErrNotExist) && other.Worktree != w.Record.Worktree {
		return false, err
	}
	known, err := p.Git.Branches(ctx)
	if err != nil || known.Local[name] == "" {
		return false, err
	}
	if w.hasContainer() && w.container().GitDir().Replaced(old, name) {
		// Otherwise a container could make the operator's next push go to someone else's branch.
		if defaultBranch, _ := known.DefaultAmong(known.Local); known.Origin[name] != "" || old == defaultBranch {
			return false, errors.New("the container renamed it to " + name + ", and may neither take a name that origin has nor rename " +
				"the default branch; rename it again")
		}
		return true, nil
	}
	if known.Local[old] != "" {
		return false, nil
	}
	reflog, err := p.Git.Reflog(ctx, name)
	return slices.ContainsFunc(reflog, func(entry gitops.ReflogEntry) bool {
		return strings.HasPrefix(entry.Message, "Branch: renamed "+gitops.LocalRef(old)+" to ")
	}), err
}

// rename moves everything that names the workspace's branch to another name. It can be repeated.
func (w Workspace) rename(ctx context.Context, checkout gitops.Checkout, name string) error {
	p, old := w.Project, w.Record.Branch
	record, err := p.Store.Copy(ctx, old, name)
	if err != nil {
		return err
	}
	renamed := Workspace{Project: p, Record: record}
	if err := renamed.writeLocatorAndMarker(ctx, checkout); err != nil {
		return err
	}
	if err := errors.Join(session.Reindex(ctx, p.Home, p.Git.CommonDir, record), renameParent(ctx, p, old, name)); err != nil {
		return err
	}
	if w.hasContainer() && w.container().GitDir().Replaced(old, name) {
		if err := p.Store.WithGitLock(ctx, func() error { return dropOldName(ctx, p.Git, old, name) }); err != nil {
			return err
		}
	}
	if err := p.Store.Remove(ctx, w.Record); err != nil {
		return err
	}
	p.Log.Noticef("%s was renamed to %s, and its workspace follows it", old, name)
	if pushed, _ := p.Git.Resolve(ctx, gitops.OriginRef(old)); pushed != "" {
		p.Log.Detailf("origin's branch keeps the old name, and so does any PR of it")
	}
	return nil
}

// renameParent updates the workspaces that are stacked on a renamed branch.
func renameParent(ctx context.Context, p *repo.Project, old, name string) error {
	listing, err := p.Store.List()
	for _, child := range listing.Records {
		if child.Parent == old && err == nil {
			_, err = p.Store.Update(ctx, child.Branch, func(record *state.Record) { record.Parent = name })
		}
	}
	return err
}

// dropOldName deletes a branch that a container has renamed, if the new one has all its commits and no checkout uses it.
func dropOldName(ctx context.Context, git *gitops.Repo, old, name string) error {
	known, err := git.Branches(ctx)
	if err != nil {
		return err
	}
	if contained, err := git.Descends(ctx, known.Local[name], known.Local[old]); err != nil || !contained {
		return err
	}
	if err := git.RemoveBranch(ctx, old, known.Local[old]); !errors.Is(err, gitops.ErrBranchInUse) {
		return err
	}
	return nil
}
