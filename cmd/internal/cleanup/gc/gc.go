// Package gc reconciles what one fr home owns: it reaps workspaces whose work has
// landed, and removes what is left of those that are gone.
package gc

import (
	"context"
	"sync"
	"time"

	"fr/cmd/internal/container"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/state"
)

// Verdict is what something was found to be.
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
	EmptyRepoDir    Verdict = "empty-repo-dir"
	StaleSession    Verdict = "stale-session"
)

// Action is what was done about it.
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
}

// Sweep is one pass.
type Sweep struct {
	Operator repo.Operator
	// Here is the repository that fr was run in, or nil.
	Here *repo.Project
	// OnlyHere leaves other repositories, and what belongs to none, alone.
	OnlyHere bool
	DryRun   bool
	// Detached means that nobody asked for this sweep, and an agent may be at work.
	Detached bool

	now       time.Time
	inventory func() (map[string]container.Group, error)
	// recorded has the id of each workspace that has a record.
	recorded map[string]bool
	// doubtful has each repository with a record that can't be read.
	doubtful map[string]bool
}

// Run sweeps, after any other sweep on this machine has ended. A detached one gives way instead.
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
	s.now, s.recorded, s.doubtful = time.Now(), map[string]bool{}, map[string]bool{}
	s.inventory = sync.OnceValues(func() (map[string]container.Group, error) { return container.Inventory(ctx, s.Operator) })
	projects := []*repo.Project{s.Here}
	if !s.OnlyHere {
		if projects, err = s.Operator.KnownProjects(s.Here); err != nil {
			return nil, err
		}
	}
	if !mode.OwnsWorktree() { // the container's owner decides what goes
		s.DryRun = true
	}
	rows := []Row{}
	for _, p := range projects {
		rows = append(rows, s.repository(ctx, p)...)
	}
	if mode.OwnsWorktree() {
		rows = append(rows, s.leftovers(ctx, mode.HasContainer())...)
	}
	return rows, context.Cause(ctx)
}

func (s Sweep) lock(ctx context.Context) (*state.Lock, error) {
	path := lockPath(s.Operator.Home)
	if s.Detached {
		return state.TryAcquire(path)
	}
	return state.Acquire(ctx, path, func() { s.Operator.Log.Noticef("waiting for another sweep to end") })
}

func (s Sweep) skip(row Row, detail string) Row {
	if row.Action, row.Detail = Skipped, detail; s.DryRun {
		row.Action = WouldSkip
	}
	return row
}

// act removes something, unless this is a dry run. done is Reaped or Removed.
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
