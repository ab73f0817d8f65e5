package gc

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"fr/cmd/internal/container/gitdir"
	"fr/cmd/internal/recovery"
	"fr/state"
	"fr/state/safefs"
)

// namelessGrace is how long a runtime folder that names no workspace is kept after its last use.
const namelessGrace = 24 * time.Hour

// runtimes frees the ports and files of workspaces that are gone. They are fr's own bookkeeping, and get no row.
func (s Sweep) runtimes(context.Context) ([]Row, error) {
	runtimes, err := s.Operator.Home.Runtimes()
	for _, runtime := range runtimes {
		if s.DryRun || s.recorded[runtime.ID()] || s.now.Sub(safefs.ModTime(string(runtime))) < detachedGrace {
			continue
		}
		owner, unknown := runtime.Locator()
		_, damaged := errors.AsType[*state.CorruptError](unknown)
		nameless := damaged || errors.Is(unknown, fs.ErrNotExist)
		if (unknown == nil && s.abandoned(owner)) || (nameless && s.unclaimed(runtime)) {
			err = errors.Join(err, safefs.RemoveTree(string(runtime)))
		}
	}
	return nil, err
}

// unclaimed reports whether nothing can need a folder that has no locator and no
// record. A removal that was cut short leaves such a one, and each recovery has one.
func (s Sweep) unclaimed(runtime state.Runtime) bool {
	if len(s.doubtful) > 0 || s.now.Sub(safefs.ModTime(string(runtime))) < namelessGrace || s.now.Sub(runtime.LastUse()) < namelessGrace {
		return false
	}
	if busy, err := runtime.InUse(); busy || err != nil {
		return false
	}
	recoveries, err := recovery.Stored(s.Operator.Home)
	owns := func(r recovery.Record) bool { return state.WorktreeID(r.Worktree) == runtime.ID() }
	if err != nil || len(recoveries.Unreadable) > 0 || slices.ContainsFunc(recoveries.Records, owns) {
		return false
	}
	if hadContainer, err := safefs.Exists(gitdir.Folder{Runtime: runtime}.Dir()); !hadContainer {
		return err == nil
	}
	groups, err := s.inventory()
	return err == nil && len(groups[runtime.ID()]) == 0
}
