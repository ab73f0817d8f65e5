package gc

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"fr/cmd/internal/container"
	"fr/cmd/internal/container/gitdir"
	"fr/cmd/internal/recovery"
	"fr/cmd/internal/workspace/checkpoint"
	"fr/cmd/internal/worktree/rescue"
	"fr/state"
	"fr/state/safefs"
)

// noLocatorGrace is how long a runtime folder without a readable locator is kept after its last use.
const noLocatorGrace = 24 * time.Hour

// sweepRuntimes removes the runtime folders of workspaces that are gone, which also frees their ports. These folders
// are internal to fr, so it returns no rows.
func (s Sweep) sweepRuntimes(ctx context.Context) ([]Row, error) {
	runtimes, err := s.Operator.Home.Runtimes()
	for _, runtime := range runtimes {
		if s.DryRun || s.recorded[runtime.ID()] || s.now.Sub(safefs.ModTime(string(runtime))) < detachedGrace {
			continue
		}
		if _, left := container.LeftBy(runtime); left { // sweepOrphans comes first, since only this folder says what to remove
			continue
		}
		owner, locatorErr := runtime.Locator()
		_, damaged := errors.AsType[*state.CorruptError](locatorErr)
		noLocator := damaged || errors.Is(locatorErr, fs.ErrNotExist)
		if locatorErr == nil && s.isAbandoned(owner) && s.takeWork(ctx, runtime, owner) {
			err = errors.Join(err, s.removeAbandoned(ctx, runtime, owner))
		} else if noLocator && s.isUnneeded(ctx, runtime) {
			err = errors.Join(err, safefs.RemoveTree(string(runtime)))
		}
	}
	return nil, err
}

func (s Sweep) removeAbandoned(ctx context.Context, runtime state.Runtime, owner state.Locator) error {
	if err := checkpoint.RemoveAbandoned(ctx, s.Operator, runtime, owner); err != nil {
		return err
	}
	return safefs.RemoveTree(string(runtime))
}

// takeWork brings the commits in an abandoned workspace's private git folder to its repository, and reports whether the folder may go. The
// refs that keep its stash are left in the repository, because nothing rescues it.
func (s Sweep) takeWork(ctx context.Context, runtime state.Runtime, owner state.Locator) bool {
	folder := gitdir.Folder{Worktree: s.Operator.ProjectAt(owner.GitCommonDir).WorktreeAt(owner.Worktree), Branch: owner.Branch}
	return folder.Worktree.Runtime() != runtime || folder.Sync(ctx) == nil
}

// isUnneeded reports whether a runtime folder with no locator and no record is certainly unused. An interrupted removal
// leaves such a folder behind, but the runtime folder of a recovery looks the same and must be kept.
func (s Sweep) isUnneeded(ctx context.Context, runtime state.Runtime) bool {
	grace := noLocatorGrace
	if checkpoint.AnyIn(runtime) { // they can't be rescued, since their repository is unknown
		grace = rescue.Lifetime
	}
	if len(s.hasUnreadable) > 0 || s.now.Sub(safefs.ModTime(string(runtime))) < grace || s.now.Sub(runtime.LastUse()) < grace {
		return false
	}
	if busy, err := runtime.InUse(); busy || err != nil {
		return false
	}
	recoveries, err := recovery.Stored(s.Operator.Home)
	owns := func(r recovery.Record) bool { return r.WorktreeID() == runtime.ID() }
	if err != nil || len(recoveries.Unreadable) > 0 || slices.ContainsFunc(recoveries.Records, owns) {
		return false
	}
	if hadContainer, err := safefs.Exists(gitdir.DirIn(runtime)); !hadContainer {
		return err == nil
	}
	group, err := s.inventory.Of(ctx, runtime)
	return err == nil && len(group) == 0
}
