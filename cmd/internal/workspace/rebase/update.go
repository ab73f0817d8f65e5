package rebase

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/gitops"
	"fr/runner"
	"fr/state/safefs"
)

// errHalfway means that origin's commits were taken in, and the rest of the sync must start again from there.
var errHalfway = errors.New("the sync is halfway")

// update works out the branch's new commit, and moves the workspace there.
func (s *syncer) update(ctx context.Context, plan plan) error {
	scratch, discard, err := s.newScratch(ctx, plan.tip)
	if err != nil {
		return err
	}
	defer discard()
	taken, err := s.takeIn(ctx, scratch, plan)
	if err != nil {
		return err
	} else if taken.stop != nil {
		return s.stopAt(ctx, plan, taken)
	}
	last := step{commit: taken.commit, outcome: Updated, with: taken.with}
	if isCurrent, err := s.Project.Git.Descends(ctx, taken.commit, s.base.Tip); err != nil {
		return err
	} else if !isCurrent || (!s.options.Merge && len(plan.replaced) > 0) {
		if last, err = s.combine(ctx, scratch, taken.commit, s.base.Tip, s.base.Inherited, s.base.Name); err != nil {
			return err
		}
	}
	isHalfway := last.stop != nil && s.options.Stop && len(plan.incoming) > 0
	if isHalfway {
		last = taken
	} else if last.stop != nil {
		return s.stopAt(ctx, plan, last)
	}
	if err := s.moveTo(ctx, scratch, plan, last); err != nil {
		return err
	}
	if err := s.noteTakenIn(ctx, plan.incoming); err != nil {
		return err
	} else if isHalfway {
		return errHalfway
	}
	s.result.Outcome, s.result.Base = last.outcome, last.with
	return s.warnOfDropped(ctx, plan)
}

// newScratch makes a scratch worktree, and deletes those that killed syncs of the workspace left.
func (s *syncer) newScratch(ctx context.Context, at gitops.OID) (_ *gitops.Scratch, discard func(), err error) {
	driverDir := s.checkout.Dir
	if s.Record.Untrusted() {
		if driverDir, err = s.Project.Root(ctx); err != nil {
			return nil, nil, err
		}
	}
	parent := filepath.Join(s.Project.Git.CommonDir, "fr", "tmp", "sync-"+s.Record.ID())
	discard = func() { _ = safefs.RemoveTree(parent) }
	discard()
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, nil, err
	}
	dir, err := os.MkdirTemp(parent, "") // the git of a killed sync may still be running under the old name
	if err != nil {
		return nil, nil, err
	}
	scratch, err := s.Project.Git.NewScratch(ctx, dir, driverDir, at)
	if err != nil {
		discard()
	}
	return scratch, discard, err
}

// moveTo moves the workspace to a step's commit, with its uncommitted work on top.
func (s *syncer) moveTo(ctx context.Context, scratch *gitops.Scratch, plan plan, to step) error {
	commit, err := s.sign(ctx, plan.tip, to.commit)
	if err != nil || commit == plan.tip {
		return err
	}
	action := workspace.SyncAction("")
	if len(plan.incoming) > 0 {
		action = workspace.SyncAction(s.pushed)
	}
	// This has the form of git's own message, from which a stacked branch's start can be read.
	reason := fmt.Sprintf("%s (finish): %s onto %s", action, gitops.LocalRef(s.Record.Branch), s.base.Tip)
	if s.options.Merge || to.with != s.base.Name {
		reason = action + ": merge " + to.with
	}
	err = s.move(ctx, plan.tip, reason, func(move *gitops.Move) ([]string, error) {
		work, conflicts, err := scratch.Carry(ctx, move.From, commit)
		if err != nil {
			return nil, err
		} else if len(conflicts) > 0 {
			return nil, s.conflict("the uncommitted work in "+s.Record.Branch, to.with, conflicts).
				Then("commit that work, then run `%s` to resolve the conflict", s.stopCommand())
		}
		return move.Aim(ctx, s.Project.Git, work)
	})
	if err == nil {
		s.result.To = commit
	}
	return err
}

// stopAt refuses a conflict of commits, or with --stop leaves it open in the workspace.
func (s *syncer) stopAt(ctx context.Context, plan plan, at step) error {
	refused := s.conflict(s.Record.Branch, at.with, at.stop.Paths)
	if !at.canOpen {
		return refused.Then("run `%s` to resolve the conflict in a merge", s.CommandLine("sync", "--merge", "--stop"))
	} else if i := slices.IndexFunc(s.base.Left, isAbandoned); i >= 0 && !s.options.Stop {
		return refused.Then("run `%s`; or, if the deleted branch %s has landed in another form, run `%s` in the workspace", s.stopCommand(),
			s.base.Left[i].Branch, runner.Join("git", "rebase", "--onto", s.base.Name, gitops.OID(s.Record.ParentSHA).Short()))
	} else if !s.options.Stop {
		return refused.Then("run `%s` to resolve the conflict in the workspace", s.stopCommand())
	}
	var stash gitops.OID
	err := s.move(ctx, plan.tip, "fr sync", func(move *gitops.Move) ([]string, error) {
		inTheWay, err := move.AimAtStop(ctx, s.Project.Git, at.stop)
		stash = move.Stash
		return inTheWay, err
	})
	if err != nil {
		return err
	}
	if stash != "" {
		s.Project.Log.Noticef("the uncommitted work is in the autostash %s, and comes back when the %s ends",
			stash.Short(), at.stop.Operation)
	}
	s.result.Outcome = Stopped
	s.result.Next = fmt.Sprintf("in the workspace, fix and `git add` those files, then run `git %s --continue`", at.stop.Operation)
	if at.with != s.base.Name {
		s.result.Next += ", and sync again"
	}
	return nil
}

func (s *syncer) conflict(subject, with string, paths []string) *refusal.Error {
	s.result.Base, s.result.Conflicts = with, paths
	return refusal.New(refusal.SyncConflict, "%s conflicts with %s in %s; nothing was changed",
		subject, with, ui.Count(len(paths), "file")).
		Listing(paths...)
}

func (s *syncer) stopCommand() string {
	if s.options.Merge {
		return s.CommandLine("sync", "--merge", "--stop")
	}
	return s.CommandLine("sync", "--stop")
}
