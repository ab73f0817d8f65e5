// Package workspace creates and finds workspaces, runs commands in them and reports their status. A workspace is a
// branch's record, its worktree and, depending on the mode, its container. Each mode is implemented in its own
// mode_*.go file.
package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree"
	"fr/cmd/internal/worktree/evidence"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// Workspace is a branch's isolated checkout.
type Workspace struct {
	Project *repo.Project
	Record  state.Record
	// madeWorktree is set by the Up that adds the worktree.
	madeWorktree bool
}

// Worktree returns the workspace's worktree. In external mode, fr did not create it and does not own it.
func (w Workspace) Worktree() worktree.Worktree { return w.Project.WorktreeOf(w.Record) }

// Evidence returns the store of the workspace's evidence and leases.
func (w Workspace) Evidence() evidence.Store {
	return evidence.OfWorkspace(w.Record.Worktree, w.Runtime())
}

// container returns the workspace's devcontainer. It exists only in devcontainer mode.
func (w Workspace) container() container.Container {
	return container.Container{
		Project: w.Project, Worktree: w.Worktree(), Branch: w.Record.Branch, Profile: w.Record.Profile, Owner: containerOwner{w},
		Inherits: w.Record.Home == "", IsPod: w.isOnCluster(),
	}.OnOwnEngine()
}

// containerOwner presents a workspace in its container's messages.
type containerOwner struct{ Workspace }

func (o containerOwner) Name() string { return o.Record.Branch }

func (o containerOwner) Remedy(action container.Action) string { return o.CommandLine(string(action)) }

// Runtime returns the workspace's runtime folder, which holds what fr stores about it on this host only.
func (w Workspace) Runtime() state.Runtime { return w.Project.Home.Runtime(w.Record) }

// CommandLine returns the shell-quoted command that applies verb to this workspace, for use in messages. The verb must be one that takes
// its branch as an argument.
func (w Workspace) CommandLine(verb string, flags ...string) string {
	return runner.Join(append([]string{"fr", verb, w.Record.Branch}, flags...)...)
}

// Lock takes the lock of a branch's workspace, and waits if another fr command holds it.
func Lock(ctx context.Context, p *repo.Project, branch string) (*state.Lock, error) {
	return p.Store.LockBranch(ctx, branch)
}

// locked takes the workspace's lock, reads its record again, and calls change with the up-to-date workspace.
func (w Workspace) locked(ctx context.Context, change func(Workspace) (Outcome, error)) (Outcome, error) {
	lock, err := Lock(ctx, w.Project, w.Record.Branch)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	if w, err = ForBranch(w.Project, w.Record.Branch); err != nil {
		return "", err
	}
	if err := w.CheckOwner(); err != nil {
		return "", err
	}
	return change(w)
}

// CheckOwner refuses a workspace that was created from another fr home, for example under sudo. This home can't see
// that workspace's container, running commands or ports.
func (w Workspace) CheckOwner() error {
	other := w.Record.Home
	if other == "" || other == w.Project.Home.Cache {
		return nil
	}
	// The recorded home counts as this one if it no longer exists or is a link to this one: the home was moved.
	if exists, err := safefs.Exists(other); (!exists && err == nil) || safefs.RealPath(other) == w.Project.Home.Cache {
		return nil
	}
	return refusal.New(refusal.Mismatch, "the workspace of %s belongs to another fr home, %s", w.Record.Branch, other).
		Then("run the command as the user, and with the HOME, that created the workspace")
}

// CheckReady refuses a workspace whose checkout is missing or unfinished.
func (w Workspace) CheckReady() error {
	if w.Record.Pending {
		return refusal.New(refusal.NoWorktree, "the worktree of %s is not finished", w.Record.Branch).Then("run `%s`", w.CommandLine("up"))
	}
	_, err := os.Stat(w.Record.Worktree)
	if errors.Is(err, fs.ErrNotExist) {
		return refusal.New(refusal.NoWorktree, "the worktree of %s is gone from %s", w.Record.Branch, w.Record.Worktree).
			Then("run `%s` to make it again, or `%s` to forget it", w.CommandLine("up"), w.CommandLine("down"))
	}
	return err
}
