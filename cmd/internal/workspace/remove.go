package workspace

import (
	"context"
	"fmt"

	"fr/cmd/internal/workspace/session"
	"fr/cmd/internal/worktree/rescue"
	"fr/state/safefs"
)

// Freeze, CollectWork, RemoveContainers and Remove are the steps of a removal, in the order in which they are called.
// The caller holds the workspace's lock, and is responsible for checking and saving the work.

// Freeze ends the workspace's jobs, and kills its containers, or its commands on the host, so that nothing writes to the worktree and all
// of it can be read. It reports false if the workspace has neither. A pod's files are brought home, unless they are to be discarded.
func (w Workspace) Freeze(ctx context.Context, discard bool) (bool, error) {
	return w.mode().freeze(ctx, discard)
}

// CollectWork returns the work that only the workspace's containers refer to, such as their stash. It fails if some of their work can't be
// brought to the host, unless setAside is given: their git folder is then kept in the fr home.
func (w Workspace) CollectWork(ctx context.Context, setAside bool) (rescue.Private, error) {
	return w.mode().collectWork(ctx, setAside)
}

// RemoveContainers removes the containers, and everything in the engine that only they use.
func (w Workspace) RemoveContainers(ctx context.Context) error { return w.mode().removeContainers(ctx) }

// Remove removes the checkout, and then forgets the workspace. It saves nothing.
func (w Workspace) Remove(ctx context.Context) error {
	return w.RemoveWith(ctx, func() error { return nil })
}

// RemoveWith is Remove, and calls removeRest between the two steps. If that fails, the workspace stays known, so it can be repeated.
func (w Workspace) RemoveWith(ctx context.Context, removeRest func() error) error {
	if err := w.markCommits(ctx, w); err != nil {
		return fmt.Errorf("note the commits of the agent that ran unattended: %w", err)
	}
	if err := w.mode().removeCheckout(ctx); err != nil {
		return err
	} else if err := removeRest(); err != nil {
		return err
	}
	return w.forget(ctx)
}

// forget removes the workspace's session bindings, its record and its runtime folder, in that order.
func (w Workspace) forget(ctx context.Context) error {
	p := w.Project
	if err := session.Forget(ctx, p.Home, w.Record); err != nil {
		return fmt.Errorf("unbind the workspace's sessions: %w", err)
	}
	if err := p.Store.Remove(ctx, w.Record); err != nil {
		return fmt.Errorf("remove the workspace's record: %w", err)
	}
	if err := safefs.RemoveTree(string(w.Runtime())); err != nil {
		p.Log.Warnf("the runtime folder was not removed; gc will try again: %v", err)
	}
	return nil
}

// CheckMounted returns an error if the worktree may be missing or empty only because its disk is not mounted.
func (w Workspace) CheckMounted() error {
	if w.Record.Pending { // the folder may never have been made
		return nil
	}
	return w.Worktree().CheckMounted(w.Record.CreatedAt.Time())
}

// IsDeleted reports whether the worktree's folder was deleted. An error means that this is unknown, as when its disk
// may be unmounted.
func (w Workspace) IsDeleted() (bool, error) {
	if present, err := safefs.Exists(w.Record.Worktree); present || err != nil {
		return false, err
	}
	err := w.CheckMounted()
	return err == nil, err
}
