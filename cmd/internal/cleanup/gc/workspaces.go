package gc

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/cleanup/down"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/landed"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/forge"
	"fr/gitops"
	"fr/state"
)

// repository sweeps the workspaces of one repository.
func (s Sweep) repository(ctx context.Context, p *repo.Project) []Row {
	listing, err := p.Store.List()
	var rows []Row
	for _, unreadable := range slices.DeleteFunc(append(listing.Unreadable, err), func(err error) bool { return err == nil }) {
		s.doubtful[p.Git.CommonDir] = true
		rows = append(rows, Row{Verdict: Unverifiable, Action: Warned, Detail: ui.OneLine(unreadable)})
	}
	var due []state.Record
	for _, record := range listing.Records {
		s.recorded[record.ID()] = true
		if !s.fresh(workspace.Workspace{Project: p, Record: record}) {
			due = append(due, record)
		}
	}
	view := upstream.OfRecords(ctx, p, due...)
	return append(rows, iter.Map(due, func(record *state.Record) Row {
		return s.workspace(ctx, workspace.Workspace{Project: p, Record: *record}, view)
	})...)
}

// fresh reports whether a detached sweep must leave a workspace alone, without even asking about it.
func (s Sweep) fresh(w workspace.Workspace) bool {
	return s.Detached && time.Since(w.LastUse()) < detachedGrace
}

func (s Sweep) workspace(ctx context.Context, w workspace.Workspace, view *upstream.Lookup) Row {
	row := Row{Worktree: w.Record.Worktree, Branch: w.Record.Branch, Verdict: Unverifiable}
	if !w.Record.Mode().OwnsWorktree() {
		row.Verdict = External
		return s.skip(row, "the container's owner cleans up")
	}
	if err := w.CheckOwner(); err != nil {
		return s.skip(row, ui.OneLine(err))
	}
	if w.Record.Mode().HasContainer() {
		if _, err := s.inventory(); err != nil {
			return s.skip(row, ui.OneLine(err))
		}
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
		if row.Verdict, keep = decide(s.gather(ctx, w, view)); keep != "" {
			return s.skip(row, keep)
		}
	}
	return s.reap(ctx, w, view, row)
}

func (s Sweep) gather(ctx context.Context, w workspace.Workspace, view *upstream.Lookup) facts {
	f := facts{bound: len(w.Record.Sessions) > 0, idle: s.now.Sub(w.LastUse())}
	if f.pr, f.unknown = view.PR(ctx, w.Record); f.unknown != nil || (f.pr != nil && f.pr.State == forge.Open) {
		return f
	}
	trunk, err := view.DefaultBranch()
	if f.noOrigin = errors.Is(err, upstream.ErrNoOrigin); f.noOrigin {
		return f
	}
	known, knownErr := view.Branches()
	tip := known.Local[w.Record.Branch]
	if f.unknown, f.onTrunk = errors.Join(err, knownErr), trunk.Name == w.Record.Branch; f.unknown != nil || f.onTrunk {
		return f
	}
	if tip == "" {
		f.unknown = errors.New("its branch was renamed or deleted")
		return f
	}
	question := trunk.Question(tip, f.pr)
	// A PR that was merged in the workspace's lifetime shows that the branch had work, whoever made it.
	if f.ownWork = f.pr != nil && f.pr.State == forge.Merged && !f.pr.EndedAt.Before(w.Record.CreatedAt.Time()); !f.ownWork {
		f.ownWork, f.unknown = landed.HasOwnWork(ctx, w.Project.Git, w.Record.Branch, gitops.OID(w.Record.BaseSHA), question)
	}
	if f.ownWork && f.unknown == nil {
		var answer landed.Answer
		answer, f.unknown = landed.Check(ctx, w.Project.Git, question)
		f.landed = answer.Landed
	}
	return f
}

// reap is an unforced down, of the very workspace that was judged.
func (s Sweep) reap(ctx context.Context, w workspace.Workspace, view *upstream.Lookup, row Row) Row {
	options := down.Options{Unattended: true}
	plan, err := down.Preview(ctx, w, view, options)
	if err != nil {
		row.Verdict = Unverifiable
		return s.skip(row, ui.OneLine(err))
	}
	if len(plan.Reasons) > 0 {
		details := make([]string, len(plan.Reasons))
		for i, reason := range plan.Reasons {
			details[i] = reason.Detail
		}
		return s.skip(row, strings.Join(details, "; "))
	}
	if !s.DryRun {
		lock, err := w.Project.Store.TryLockWorkspace(w.Record.Branch)
		if err != nil || lock == nil {
			return s.skip(row, "another fr command is changing it")
		}
		defer lock.Release()
		now, err := workspace.ForBranch(w.Project, w.Record.Branch)
		if err != nil || now.Record.Pending != w.Record.Pending || len(now.Record.Sessions) != len(w.Record.Sessions) || now.LastUse().After(s.now) {
			return s.skip(row, "it was used or changed during the sweep")
		}
		w = now
	}
	return s.act(row, Reaped, func() error { return down.DownLocked(ctx, w, view, options) })
}
