// Package workspace brings workspaces up, finds them, runs commands in them and
// reports on them. What differs between the modes is in a file for each.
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
}

// Worktree is the workspace's worktree. In external mode it is not fr's.
func (w Workspace) Worktree() worktree.Worktree { return w.Project.WorktreeAt(w.Record.Worktree) }

// Evidence is where the workspace's evidence and leases are kept.
func (w Workspace) Evidence() evidence.Store {
	return evidence.OfWorkspace(w.Record.Worktree, w.Runtime())
}

// container is the workspace's devcontainer, if its mode has one.
func (w Workspace) container() container.Container {
	return container.Container{Project: w.Project, Worktree: w.Worktree(), Branch: w.Record.Branch, Profile: w.Record.Profile}
}

// Runtime is what fr keeps for the workspace on this machine.
func (w Workspace) Runtime() state.Runtime { return w.Project.Home.Runtime(w.Record) }

// CommandLine is the fr command that applies a verb to this workspace.
func (w Workspace) CommandLine(verb string, flags ...string) string {
	return runner.Join(append([]string{"fr", "isolation", verb, "--branch", w.Record.Branch}, flags...)...)
}

// Lock waits until nothing else changes a branch's workspace.
func Lock(ctx context.Context, p *repo.Project, branch string) (*state.Lock, error) {
	return p.Store.LockWorkspace(ctx, branch, func() { p.Log.Noticef("waiting for another fr command on %s", branch) })
}

// locked runs a change on the workspace as it is once the lock is held.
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

// CheckOwner refuses a workspace of another fr home, as under sudo. Its container,
// its running commands and its ports can't be seen from this one.
func (w Workspace) CheckOwner() error {
	other := w.Record.Home
	if other == "" || other == w.Project.Home.Cache {
		return nil
	}
	if exists, err := safefs.Exists(other); (!exists && err == nil) || safefs.RealPath(other) == w.Project.Home.Cache { // it has moved
		return nil
	}
	return refusal.New(refusal.Mismatch, "the workspace of %s belongs to another fr home, %s", w.Record.Branch, other).
		Then("run the command with the HOME that made it")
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
