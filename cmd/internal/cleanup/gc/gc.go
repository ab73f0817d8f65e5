// Package gc cleans up what one fr home owns. It removes ("reaps") the workspaces whose work has landed, and the
// leftovers of workspaces that no longer exist: containers, images, folders and session files.
package gc

import (
	"context"
	"path/filepath"
	"time"

	"fr/cmd/internal/cleanup/down"
	"fr/cmd/internal/container"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/state"
)

// Verdict is how a sweep classified a workspace or a leftover.
type Verdict string

// The verdicts on workspaces, then on leftovers.
const (
	Merged          Verdict = "merged"
	MergedByContent Verdict = "merged-by-content"
	Open            Verdict = "open"
	NoPR            Verdict = "no-pr"
	External        Verdict = "external"
	Unverifiable    Verdict = "unverifiable"
	Orphan          Verdict = "orphan"
	NoState         Verdict = "no-state"
	DanglingImage   Verdict = "dangling-image"
	UnusedTemplate  Verdict = "unused-template"
	EmptyRepoDir    Verdict = "empty-repo-dir"
	StaleSession    Verdict = "stale-session"
)

// Action is what a sweep did with a workspace or a leftover.
type Action string

// The actions of a real run, then of a dry one.
const (
	Reaped      Action = "reaped"
	Removed     Action = "removed"
	Skipped     Action = "skipped"
	Warned      Action = "warned"
	ReapFailed  Action = "reap-failed"
	WouldReap   Action = "would-reap"
	WouldRemove Action = "would-remove"
	WouldSkip   Action = "would-skip"
)

// Row is one thing that a sweep looked at.
type Row struct {
	Worktree string  `json:"worktree"`
	Branch   string  `json:"branch"`
	Verdict  Verdict `json:"verdict"`
	Action   Action  `json:"action"`
	Detail   string  `json:"detail"`
	down.Deletion
}

// Sweep is one run of gc.
type Sweep struct {
	Operator repo.Operator
	// Here is the repository that fr was run in, or nil.
	Here *repo.Project
	// OnlyHere limits the sweep to Here. It skips other repositories, and leftovers that belong to no repository.
	OnlyHere bool
	DryRun   bool
	// DeleteBranches also deletes the branch of each workspace that is reaped, if it has landed.
	DeleteBranches bool
	// Detached marks a background sweep. It is more cautious, because nobody asked for it and an agent may be working.
	Detached bool

	now       time.Time
	inventory *container.Inventory
	// recorded has the id of each workspace that has a record.
	recorded map[string]bool
	// recordedPods has the name of the objects of each of those that is on a cluster.
	recordedPods map[string]bool
	// hasUnreadable has the git folder of each repository with a record that can't be read. That record may own what
	// looks like a leftover.
	hasUnreadable map[string]bool
}

// Run waits for any other sweep of this fr home to end, and then sweeps. A detached sweep does not wait: it returns no
// rows instead.
func (s Sweep) Run(ctx context.Context) ([]Row, error) {
	mode, err := workspace.ModeForNew(s.Here)
	if err != nil {
		return nil, err
	}
	if !s.DryRun {
		lock, err := s.lock(ctx)
		if err != nil || lock == nil {
			return nil, err
		}
		defer lock.Release()
	}
	s.now, s.recorded, s.hasUnreadable = time.Now(), map[string]bool{}, map[string]bool{}
	s.inventory, s.recordedPods = &container.Inventory{Operator: s.Operator}, map[string]bool{}
	projects := []*repo.Project{s.Here}
	if !s.OnlyHere {
		if projects, err = s.Operator.KnownProjects(s.Here); err != nil {
			return nil, err
		}
	}
	if !mode.OwnsWorktree() { // in an external container, cleaning up is left to the container's owner
		s.DryRun = true
	}
	rows := []Row{}
	for _, p := range projects {
		rows = append(rows, s.sweepRepository(ctx, p)...)
	}
	if mode.OwnsWorktree() {
		rows = append(rows, s.sweepLeftovers(ctx, mode.HasContainer())...)
	}
	return rows, context.Cause(ctx)
}

// lock takes the gc lock. For a detached sweep, it returns nil if another sweep holds the lock.
func (s Sweep) lock(ctx context.Context) (*state.Lock, error) {
	path := filepath.Join(s.Operator.Home.Cache, "locks", "gc")
	if s.Detached {
		return state.TryAcquire(path)
	}
	return state.LockFile(ctx, path, "another sweep to end")
}

func (s Sweep) skip(row Row, detail string) Row {
	row.Action, row.Detail = Skipped, detail
	if s.DryRun {
		row.Action = WouldSkip
	}
	return row
}

// act calls remove, unless this is a dry run, and returns row with the outcome. done is the action for success: Reaped
// or Removed.
func (s Sweep) act(row Row, done Action, remove func() error) Row {
	if s.DryRun {
		row.Action = map[Action]Action{Reaped: WouldReap, Removed: WouldRemove}[done]
	} else if err := remove(); err != nil {
		row.Action, row.Detail = ReapFailed, ui.OneLine(err)
	} else {
		row.Action = done
	}
	return row
}
