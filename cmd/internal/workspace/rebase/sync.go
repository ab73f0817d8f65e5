package rebase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/landed"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/checkpoint"
	"fr/gitops"
	"fr/runner"
	"fr/state"
)

// syncer is the sync of one workspace.
type syncer struct {
	workspace.Workspace
	options Options
	// pushed is the tip of origin's copy of the branch, or "".
	pushed   gitops.OID
	checkout gitops.Checkout
	base     upstream.Base
	result   Result
}

// run syncs under the workspace's lock, and starts again if someone edits or commits meanwhile.
func (s *syncer) run(ctx context.Context) error {
	lock, err := workspace.Lock(ctx, s.Project, s.Record.Branch)
	if err != nil {
		return err
	}
	defer lock.Release()
	const attempts = 4
	for range attempts {
		err = s.attempt(ctx)
		if !errors.Is(err, gitops.ErrChanged) && !errors.Is(err, gitops.ErrIndexLocked) && !errors.Is(err, errHalfway) {
			return err
		}
	}
	if errors.Is(err, gitops.ErrIndexLocked) {
		return s.indexLocked()
	}
	return refusal.New(refusal.Busy, "%s kept changing during the sync, so it was left as it is", s.Record.Branch).
		Then("wait until nothing is editing or committing in the workspace, then run the command again")
}

func (s *syncer) attempt(ctx context.Context) error {
	if err := s.prepare(ctx); err != nil {
		return err
	}
	tip, err := s.Project.Git.BranchTip(ctx, s.Record.Branch)
	if err != nil {
		return err
	}
	s.result.From, s.result.To = cmp.Or(s.result.From, tip), tip
	if err := s.findBase(ctx); err != nil {
		return err
	}
	plan, err := s.plan(ctx, tip)
	if err != nil {
		return err
	}
	if hasLanded, err := s.hasLanded(ctx, tip); err != nil {
		return err
	} else if hasLanded && len(plan.incoming) == 0 {
		s.result.Outcome, s.result.Next = Landed, fmt.Sprintf("run `%s`", s.CommandLine("down"))
		if s.base.Stacked { // down judges by the default branch
			s.result.Next = fmt.Sprintf("once %s has landed too, %s", s.base.Branch, s.result.Next)
		}
		return nil
	}
	s.result.Outcome = UpToDate
	if !plan.isCurrent || len(plan.incoming) > 0 {
		if err := s.update(ctx, plan); err != nil {
			return err
		}
	}
	return s.finish(ctx, plan)
}

// prepare reads the workspace afresh, and refuses one that is not simply on its branch.
func (s *syncer) prepare(ctx context.Context) error {
	if err := s.open(ctx); err != nil {
		return err
	}
	if err := checkpoint.Of(s.Workspace).CheckNoUnfinishedUndo("sync"); err != nil {
		return err
	}
	if err := s.SyncGit(ctx); err != nil {
		return err
	}
	if err := s.CheckNoOperation(ctx, "sync"); err != nil {
		return err
	}
	on, err := s.checkout.QuickBranch(ctx)
	if err != nil || on == s.Record.Branch {
		return err
	}
	return refusal.New(refusal.Mismatch, "the workspace of %s is on %s", s.Record.Branch, cmp.Or(on, "a detached HEAD")).
		Then("run `%s` in the workspace, then run the command again", runner.Join("git", "switch", s.Record.Branch))
}

// open reads the record and finds the checkout, and settles an earlier sync. The caller must hold the workspace's lock.
func (s *syncer) open(ctx context.Context) error {
	w, err := workspace.ForBranch(s.Project, s.Record.Branch)
	if err != nil {
		return err
	}
	s.Workspace = w
	if err := cmp.Or(s.CheckOwner(), s.CheckReady()); err != nil {
		return err
	}
	if s.checkout, err = s.Project.Checkout(ctx, s.Record); err != nil {
		return err
	} else if s.checkout.GitDir == "" {
		return refusal.New(refusal.NoWorktree, "git no longer lists the worktree of %s", s.Record.Branch).
			Then("run `%s`", s.CommandLine("up"))
	}
	return s.settleStored(ctx)
}

func (s *syncer) findBase(ctx context.Context) error {
	p := s.Project
	parents, err := upstream.Of(ctx, p).Parents(ctx, s.Record)
	if err != nil {
		return err
	}
	for _, parent := range parents {
		if err := workspace.SyncBranch(ctx, p, parent); err != nil {
			return err
		}
	}
	if s.base, err = upstream.Of(ctx, p, parents...).ConfirmedBase(ctx, s.Record); err != nil {
		return err
	}
	s.result.Base = s.base.Name
	if s.base.Tip == "" {
		return refusal.New(refusal.BadBase, "%s has no base: there is no default branch", s.Record.Branch).
			Then("check out the default branch in the base checkout, or add a remote named origin")
	}
	// The commits of a parent that was deleted before it landed may exist nowhere else.
	if slices.ContainsFunc(s.base.Left, isAbandoned) {
		if s.base.Start, err = p.Git.ForkPoint(ctx, s.result.To, s.base.Tip); err != nil {
			return err
		}
		s.base.Inherited = []gitops.OID{s.base.Start}
	}
	if s.base.Start == "" {
		return refusal.New(refusal.BadBase, "%s and %s share no history", s.Record.Branch, s.base.Name).
			Then("if this is a shallow clone, run `git fetch --unshallow`")
	}
	return nil
}

func isAbandoned(parent upstream.FormerParent) bool { return !parent.Landed }

// hasLanded reports whether the branch has work of its own, and all of it is in the base. A rebase would conflict with its own squashed
// commits, or else drop them, and gc would then take the workspace for a new one.
func (s *syncer) hasLanded(ctx context.Context, tip gitops.OID) (bool, error) {
	question := landed.Question{Tip: tip, Default: s.base.Tip}
	answer, err := landed.Check(ctx, s.Project, question)
	if err != nil || !answer.Landed || s.base.Branch == s.Record.Branch {
		return false, context.Cause(ctx) // if it can't be told, the rebase itself is still safe
	}
	if answer.How != landed.Ancestry { // commits that cancel out have no content that could be missing
		if isEmpty, err := s.Project.Git.SameFiles(ctx, tip, s.base.Start); err != nil || isEmpty {
			return false, err
		}
	}
	return landed.HasOwnWork(ctx, s.Project, s.Record.Branch, gitops.OID(s.Record.BaseSHA), question)
}

// finish records the base, and says what is left to do.
func (s *syncer) finish(ctx context.Context, plan plan) error {
	p, base := s.Project, s.base
	for _, parent := range base.Left {
		if parent.Landed {
			p.Log.Noticef("%s has landed, so the base of %s is now %s", parent.Branch, s.Record.Branch, base.Name)
		} else {
			p.Log.Warnf("%s was deleted and has not landed, so its commits now count as those of %s", parent.Branch, s.Record.Branch)
		}
	}
	if s.result.Outcome != Stopped && (!s.options.Merge || len(plan.replaced) == 0) {
		base.Start = "" // the history has no commits of a former parent
		if base.Stacked {
			base.Start = base.Tip
		}
	}
	if s.Record.Parent != "" || s.Record.ParentSHA != "" {
		if _, err := p.Store.Update(ctx, s.Record.Branch, base.Keep); err != nil {
			return err
		}
	}
	if s.pushed == "" || s.result.Outcome == Stopped {
		return nil
	}
	hasPushed, err := p.Git.Descends(ctx, s.result.To, s.pushed)
	if !hasPushed {
		s.result.NeedsForce, s.result.Next = true, fmt.Sprintf("run `%s`", s.CommandLine("push", "--force-with-lease"))
	}
	return err
}

// noteTakenIn records that the branch has the changes of origin's copy, so that a push may overwrite that.
func (s *syncer) noteTakenIn(ctx context.Context, incoming []gitops.Commit) error {
	if len(incoming) == 0 {
		return nil
	}
	s.result.TakenIn = len(incoming)
	s.Project.Log.Noticef("took in %s from origin/%s", ui.Count(len(incoming), "commit"), s.Record.Branch)
	_, err := s.Project.Store.Update(ctx, s.Record.Branch, func(record *state.Record) { record.TakenIn = string(s.pushed) })
	return err
}
