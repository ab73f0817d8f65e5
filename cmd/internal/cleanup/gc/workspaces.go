package gc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/cleanup/down"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/landed"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/forge"
	"fr/gitops"
	"fr/state"
)

// sweepRepository sweeps the workspaces of one repository.
func (s Sweep) sweepRepository(ctx context.Context, p *repo.Project) []Row {
	workspace.FollowRenames(ctx, p)
	listing, err := p.Store.List()
	var rows []Row
	for _, unreadable := range slices.DeleteFunc(append(listing.Unreadable, err), func(err error) bool { return err == nil }) {
		s.hasUnreadable[p.Git.CommonDir] = true
		rows = append(rows, warning(unreadable))
	}
	var due []state.Record
	for _, record := range listing.Records {
		if s.recorded[record.ID()] = true; record.Cluster != nil {
			s.recordedPods[record.Cluster.Object] = true
		}
		if !s.recentlyUsed(workspace.Workspace{Project: p, Record: record}) {
			due = append(due, record)
		}
	}
	iter.ForEach(due, func(record *state.Record) {
		if w := (workspace.Workspace{Project: p, Record: *record}); record.Cluster == nil || s.checkAnswers(ctx, w) == nil {
			_ = w.SyncGitQuietly(ctx) // a failure keeps the workspace when it is to be removed
		}
	})
	lookup := upstream.OfRecords(ctx, p, due...)
	return append(rows, iter.Map(due, func(record *state.Record) Row {
		return s.sweepWorkspace(ctx, workspace.Workspace{Project: p, Record: *record}, lookup)
	})...)
}

// recentlyUsed reports whether this is a detached sweep and the workspace was used within detachedGrace. Such a
// workspace is skipped without asking origin or the forge about it.
func (s Sweep) recentlyUsed(w workspace.Workspace) bool {
	return s.Detached && time.Since(w.LastUse()) < detachedGrace
}

func (s Sweep) sweepWorkspace(ctx context.Context, w workspace.Workspace, lookup *upstream.Lookup) Row {
	row := Row{Worktree: w.Record.Worktree, Branch: w.Record.Branch, Verdict: Unverifiable}
	if !w.Record.Mode().OwnsWorktree() {
		row.Verdict = External
		return s.skip(row, "fr did not make its container or its checkout")
	}
	if err := w.CheckOwner(); err != nil {
		return s.skip(row, ui.OneLine(err))
	}
	if err := s.checkAnswers(ctx, w); err != nil {
		return s.skip(row, ui.OneLine(err))
	}
	switch gone, err := w.IsDeleted(); {
	case err != nil:
		return s.skip(row, ui.OneLine(err))
	case gone:
		row.Verdict, row.Detail = Orphan, "its worktree is gone; the branch stays"
	case w.Record.Pending:
		return s.skip(row, "its worktree is not finished")
	default:
		var keep string
		row.Verdict, keep = decide(s.gather(ctx, w, lookup))
		if keep != "" {
			return s.skip(row, keep)
		}
	}
	return s.reap(ctx, w, lookup, row)
}

// checkAnswers fails if the engine or the cluster that has the workspace's container can't be asked about it.
func (s Sweep) checkAnswers(ctx context.Context, w workspace.Workspace) (err error) {
	if place := w.Record.Cluster; place != nil {
		if _, err = s.inventory.SetAt(ctx, *place); err != nil {
			err = fmt.Errorf("the cluster %s can't be asked: %w", place.Name, err)
		}
	} else if w.Record.Mode().HasContainer() {
		_, err = s.inventory.Of(ctx, w.Runtime())
	}
	return err
}

// gather collects the facts about a workspace. It stops as soon as it finds one that keeps the workspace.
func (s Sweep) gather(ctx context.Context, w workspace.Workspace, lookup *upstream.Lookup) facts {
	f := facts{bound: len(w.Record.Sessions) > 0, detached: s.Detached, idle: s.now.Sub(w.LastUse())}
	f.pr, f.lookupErr = lookup.PR(ctx, w.Record)
	if f.lookupErr != nil || (f.pr != nil && f.pr.State == forge.Open) {
		return f
	}
	defaultBranch, err := lookup.DefaultBranch()
	f.noOrigin = errors.Is(err, upstream.ErrNoOrigin)
	if f.noOrigin {
		return f
	}
	known, knownErr := lookup.Branches()
	tip := known.Local[w.Record.Branch]
	f.lookupErr, f.onDefaultBranch = errors.Join(err, knownErr), defaultBranch.Name == w.Record.Branch
	if f.lookupErr != nil || f.onDefaultBranch {
		return f
	}
	if tip == "" {
		f.lookupErr = errors.New("its branch was renamed or deleted")
		return f
	}
	question := defaultBranch.Question(tip, f.pr)
	// A PR that was merged in the workspace's lifetime shows that the branch had work, whoever made it.
	f.ownWork = f.pr != nil && f.pr.State == forge.Merged && !f.pr.EndedAt.Before(w.Record.CreatedAt.Time())
	if !f.ownWork {
		f.ownWork, f.lookupErr = landed.HasOwnWork(ctx, w.Project, w.Record.Branch, gitops.OID(w.Record.BaseSHA), question)
	}
	if f.ownWork && f.lookupErr == nil {
		var answer landed.Answer
		answer, f.lookupErr = landed.Check(ctx, w.Project, question)
		f.landed = answer.Landed
	}
	if f.landed && (f.detached || (f.bound && f.idle >= sessionGrace)) { // only then is it worth looking at every file
		edited, _ := w.LastEdit(ctx, true) // the removal's own checks report a worktree that can't be read
		f.idle = min(f.idle, s.now.Sub(edited))
	}
	return f
}

// reap removes a workspace as an unforced, unattended down does. It skips the workspace if it was used or changed after
// the sweep began, because the verdict may no longer be true.
func (s Sweep) reap(ctx context.Context, w workspace.Workspace, lookup *upstream.Lookup, row Row) Row {
	options := down.Options{Unattended: true}
	plan, err := down.Preview(ctx, w, lookup, options)
	if err != nil {
		row.Verdict = Unverifiable
		return s.skip(row, ui.OneLine(err))
	}
	if len(plan.Reasons) > 0 {
		return s.skip(row, strings.Join(plan.ReasonDetails(), "; "))
	}
	if !s.DryRun {
		lock, err := w.Project.Store.TryLockWorkspace(w.Record.Branch)
		if err != nil || lock == nil {
			return s.skip(row, "another fr command is changing it")
		}
		defer lock.Release()
		current, err := workspace.ForBranch(w.Project, w.Record.Branch)
		if err != nil || current.Record.Pending != w.Record.Pending || len(current.Record.Sessions) != len(w.Record.Sessions) ||
			current.LastUse().After(s.now) {
			return s.skip(row, "it was used or changed during the sweep")
		}
		w = current
	}
	var failure error
	reaped := s.act(row, Reaped, func() error {
		failure = down.RemoveLocked(ctx, w, lookup, options)
		return failure
	})
	if refusal.Is(failure, refusal.Busy, refusal.UnsavedWork, refusal.NotFinished) { // a guard found work that is newer than the preview
		return s.skip(row, reaped.Detail)
	} else if refused, ok := errors.AsType[*refusal.Error](failure); ok && refused.Code == refusal.NotCarried {
		return s.skip(row, reaped.Detail+"; "+refused.Next) // a pod's volume may have work
	} else if failure != nil || !s.DeleteBranches {
		return reaped
	}
	if reaped.Deletion, err = down.DeleteBranch(ctx, w, lookup, s.DryRun); err != nil {
		reaped.Action, reaped.Detail = ReapFailed, ui.OneLine(err)
	} else {
		reaped.Detail = reaped.Describe(s.DryRun)
	}
	return reaped
}
