package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"fr/cmd/internal/worktree/clone"
	"fr/cmd/internal/worktree/ignored"
	"fr/cmd/internal/worktree/rescue"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// Assess finds what exists only in the workspace's checkout, or in the part of it that is given. Both `status` and `down` ask here, so they
// agree on what is dirty.
func (w Workspace) Assess(ctx context.Context, checkout gitops.Checkout, options rescue.Options) (rescue.Loss, error) {
	generated := sync.OnceValue(w.Evidence().Disposable)
	options.Disposable = func(name string) bool {
		base, _ := w.Project.Base(ctx) // without it, no file counts as a copy
		return name == state.MarkerName || clone.IsUnfinished(name) || generated()(name) ||
			(base != checkout.Dir && ignored.Unchanged(base, checkout.Dir, name))
	}
	loss, err := rescue.Assess(ctx, w.Project.Git, checkout, options)
	if w.Record.Pending { // in an unfinished checkout, the files that look deleted were never written
		loss.Changes = slices.DeleteFunc(loss.Changes, func(change gitops.Change) bool { return change.Kind == gitops.Deleted })
	}
	return loss, err
}

var errUnregistered = errors.New("git no longer knows the worktree")

// Files is a workspace's checkout, with its uncommitted changes.
type Files struct {
	Checkout gitops.Checkout
	rescue.Loss
}

// Files lists the uncommitted changes with one `git status`. The result is empty if the worktree is missing or unfinished.
func (w Workspace) Files(ctx context.Context) (Files, error) {
	if w.CheckReady() != nil {
		return Files{}, nil //nolint:nilerr // such a worktree has no changes
	}
	checkout, err := w.Project.Checkout(ctx, w.Record)
	if err != nil {
		return Files{}, err
	} else if checkout.GitDir == "" {
		return Files{}, errUnregistered
	}
	loss, err := w.Assess(ctx, checkout, rescue.Options{Glance: true})
	return Files{Checkout: checkout, Loss: loss}, err
}

// LastUse returns when the workspace was last brought up, bound to a session or used to run a command.
func (w Workspace) LastUse() time.Time {
	times := []time.Time{w.Runtime().LastUse(), w.Record.CreatedAt.Time()}
	for _, bound := range w.Record.Sessions {
		times = append(times, bound.AttachedAt.Time())
	}
	return latest(times...)
}

// lastEdit returns when someone last edited a file that git does not ignore, or made a commit.
func lastEdit(checkout gitops.Checkout, loss rescue.Loss) time.Time {
	return latest(loss.Edited, safefs.ModTime(filepath.Join(checkout.GitDir, "COMMIT_EDITMSG")))
}

// LastEdit is like lastEdit, and looks at every file. Ignored files count if withIgnored is set. It is zero if the worktree is gone.
func (w Workspace) LastEdit(ctx context.Context, withIgnored bool) (time.Time, error) {
	checkout, err := w.Project.Checkout(ctx, w.Record)
	if err != nil || w.CheckReady() != nil {
		return time.Time{}, err
	}
	loss, err := w.Assess(ctx, checkout, rescue.Options{Glance: !withIgnored, EveryEdit: true})
	return latest(lastEdit(checkout, loss), loss.IgnoredEdited), err
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
