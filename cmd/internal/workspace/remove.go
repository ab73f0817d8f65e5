package workspace

import (
	"context"

	"fr/cmd/internal/workspace/session"
	"fr/gitops"
	"fr/state/safefs"
)

// These are the steps of a removal, in their order. The caller holds the workspace's lock, and decides whether the work is safe.

// Freeze kills the workspace's containers, so that nothing writes to the worktree and all of it can be read.
// It reports false if the mode has no containers.
func (w Workspace) Freeze(ctx context.Context) (bool, error) { return w.mode().freeze(ctx) }

// CollectWork returns the commits that only the workspace's containers refer to, such as their stash.
func (w Workspace) CollectWork() ([]gitops.Tip, error) { return w.mode().collectWork() }

// RemoveContainers removes the containers, and all that the engine holds for them alone.
func (w Workspace) RemoveContainers(ctx context.Context) error { return w.mode().removeContainers(ctx) }

// Remove removes the checkout, and then forgets the workspace. It saves nothing.
func (w Workspace) Remove(ctx context.Context) error {
	if err := w.mode().removeCheckout(ctx); err != nil {
		return err
	}
	return w.forget(ctx)
}

func (w Workspace) forget(ctx context.Context) error {
	p := w.Project
	if err := session.Forget(ctx, p.Home, w.Record); err != nil {
		return err
	}
	if err := p.Store.Remove(ctx, w.Record); err != nil {
		return err
	}
	if err := safefs.RemoveTree(string(w.Runtime())); err != nil {
		p.Log.Warnf("left for gc: %v", err)
	}
	return nil
}

func (w Workspace) removeWorktree(ctx context.Context) error {
	if err := w.Worktree().Remove(ctx); err != nil {
		return err
	}
	if present, _ := safefs.Exists(w.Record.Worktree); present {
		w.Project.Log.Warnf("%s is not a worktree of this repository, so it is left as it is", w.Record.Worktree)
	}
	return nil
}

// CheckMounted returns an error if a worktree that is missing or empty may only be on a disk that is not mounted.
func (w Workspace) CheckMounted() error {
	if w.Record.Pending { // the folder may never have been made
		return nil
	}
	return w.Worktree().CheckMounted(w.Record.CreatedAt.Time())
}

// IsDeleted reports whether the worktree's folder is gone for good. An error means that this is unknown.
func (w Workspace) IsDeleted() (bool, error) {
	if present, err := safefs.Exists(w.Record.Worktree); present || err != nil {
		return false, err
	}
	err := w.CheckMounted()
	return err == nil, err
}
