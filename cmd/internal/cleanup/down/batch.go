package down

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/state"
)

// Action is what is planned for a workspace, or what was done to it.
type Action string

// A planned action is TearDown or Keep. TearDown becomes Removed when the removal is carried out.
const (
	TearDown Action = "tear down"
	Keep     Action = "keep"
	Removed  Action = "removed"
	// BranchOnly is for a branch that was to be deleted, and had no workspace.
	BranchOnly Action = "no workspace"
)

// Row is the result for one workspace.
type Row struct {
	Branch   string   `json:"branch"`
	Worktree string   `json:"worktree"`
	Action   Action   `json:"action"`
	Reasons  []Reason `json:"reasons"`
	// Loses is what would be deleted with the worktree, and so is rescued.
	Loses []string `json:"loses"`
	// Jobs names the jobs that the removal ends.
	Jobs     []string        `json:"jobs,omitempty"`
	Sessions []state.Session `json:"sessions"`
	Deletion
}

// Row converts the plan to a result row.
func (p Plan) Row() Row {
	record := p.Workspace.Record
	row := Row{
		Branch: record.Branch, Worktree: record.Worktree, Action: TearDown, Sessions: record.Sessions, Jobs: p.Jobs,
		Reasons: append([]Reason{}, p.Reasons...), Loses: append([]string{}, p.Loses...),
	}
	if len(p.Reasons) > 0 {
		row.Action = Keep
	} else if record.Worktree == "" {
		row.Action, row.Sessions = BranchOnly, []state.Session{}
	}
	return row
}

// Watcher is notified of each step of a batch as it happens.
type Watcher interface {
	Planned(Plan, Deletion) error
	// Done receives each row whose action is Removed or BranchOnly.
	Done(Row) error
	// Failed receives every failure except the last, which Batch.Run returns.
	Failed(error)
}

// Batch is one `down` command.
type Batch struct {
	repo.Operator
	Options Options
	// All skips each workspace that has a reason to be kept. Without All, such a workspace causes a refusal.
	All    bool
	DryRun bool
	// DeleteBranch also deletes each branch that has landed.
	DeleteBranch bool
	// Yes lets All remove workspaces that are bound to sessions other than SessionID.
	Yes       bool
	SessionID string
	Choose    func() (Choice, error)
	Watcher   Watcher
	// Finally is called with one of the workspaces after the removals were attempted, even if they failed.
	Finally func(context.Context, workspace.Workspace)
}

// Run removes the chosen workspaces. It is no error if there are none.
func (b Batch) Run(ctx context.Context) ([]Row, error) {
	if b.Options.NoPreserve && !b.Options.Force {
		return nil, refusal.New(refusal.Usage, "--no-preserve permanently destroys work, so it requires --force").
			Then("leave out --no-preserve, or ask the operator")
	}
	rows := []Row{}
	choice, err := b.Choose()
	if absent, ok := errors.AsType[*refusal.Error](err); ok && workspace.IsAbsent(absent) {
		reportAbsent(b.Operator, absent)
	} else if err != nil {
		return nil, err
	} else if rows, err = b.planAndRemove(ctx, choice); err != nil {
		return nil, err
	}
	if !b.DryRun {
		if err := session.DisarmIfDone(ctx, b.Home, b.SessionID); err != nil {
			b.Log.Warnf("the session's sentinel stays armed: %v", err)
		}
	}
	return rows, nil
}

func (b Batch) planAndRemove(ctx context.Context, choice Choice) (rows []Row, err error) {
	workspaces := choice.Workspaces
	if b.DeleteBranch {
		workspaces = slices.Concat(workspaces, choice.Gone)
	}
	if len(workspaces) == 0 {
		return []Row{}, nil
	}
	records := mapSlice(workspaces, func(w workspace.Workspace) state.Record { return w.Record })
	lookup := upstream.OfRecords(ctx, workspaces[0].Project, records...)
	if !b.All && !b.DryRun { // no preview is needed, because Remove makes the same checks
		rows = mapSlice(workspaces, func(w workspace.Workspace) Row { return Plan{Workspace: w}.Row() })
	} else if rows, err = b.preview(ctx, workspaces, lookup); err != nil || b.DryRun {
		return rows, err
	}
	if b.All && !b.Yes {
		if err := checkConsent(rows, b.SessionID); err != nil {
			return nil, err
		}
	}
	if len(choice.Workspaces) > 0 {
		defer b.Finally(ctx, workspaces[0])
	}
	return rows, b.remove(ctx, workspaces, lookup, rows)
}

// preview plans each removal. Without All, it returns the refusal that the removals would give.
func (b Batch) preview(ctx context.Context, workspaces []workspace.Workspace, lookup *upstream.Lookup) (rows []Row, failure error) {
	plans, err := iter.MapErr(workspaces, func(w *workspace.Workspace) (Plan, error) {
		if w.Record.Worktree == "" {
			return Plan{Workspace: *w}, nil
		}
		return Preview(ctx, *w, lookup, b.Options)
	})
	if err != nil {
		return nil, err
	}
	for _, plan := range plans {
		row := plan.Row()
		if b.DeleteBranch && b.DryRun && row.Action != Keep {
			row.Deletion, err = DeleteBranch(ctx, plan.Workspace, lookup, true)
		}
		if err := cmp.Or(err, b.Watcher.Planned(plan, row.Deletion)); err != nil {
			return nil, err
		}
		if !b.All && row.Action == Keep {
			failure = b.replace(failure, plan.Refusal())
		}
		rows = append(rows, row)
	}
	return rows, failure
}

// replace returns the later of two failures, either of which may be nil, and passes the other to the Watcher.
func (b Batch) replace(earlier, later error) error {
	if earlier != nil && later != nil {
		b.Watcher.Failed(earlier)
	}
	return cmp.Or(later, earlier)
}

// checkConsent refuses to remove workspaces that sessions other than the caller's are bound to.
func checkConsent(rows []Row, caller string) error {
	var others []string
	for _, row := range rows {
		for _, bound := range row.Sessions {
			if row.Action == TearDown && bound.ID != caller {
				others = append(others, row.Branch+" is bound to session "+bound.ID)
			}
		}
	}
	if len(others) == 0 {
		return nil
	}
	return refusal.New(refusal.NeedsConsent, "nothing was removed, because other sessions are bound to workspaces that would be removed:").
		Listing(others...).
		Then("remove your own with `fr down BRANCH`, or ask the operator to add --yes")
}

// remove acts on each row that does not say Keep. It continues after a failure, and returns the last one.
func (b Batch) remove(ctx context.Context, workspaces []workspace.Workspace, lookup *upstream.Lookup, rows []Row) (failure error) {
	for i, w := range workspaces {
		if rows[i].Action != Keep && ctx.Err() == nil {
			failure = b.replace(failure, b.removeOne(ctx, w, lookup, &rows[i]))
		}
	}
	return cmp.Or(failure, ctx.Err())
}

func (b Batch) removeOne(ctx context.Context, w workspace.Workspace, lookup *upstream.Lookup, row *Row) error {
	lock, err := workspace.Lock(ctx, w.Project, w.Record.Branch)
	if err != nil {
		return err
	}
	defer lock.Release()
	wasThere := row.Action == TearDown
	if wasThere {
		row.Action = Removed
	}
	switch current, err := workspace.ForBranch(w.Project, w.Record.Branch); {
	case err == nil && !wasThere:
		return refusal.New(refusal.BranchInUse, "the branch %s has just been given a workspace, so it stays", w.Record.Branch).
			Then("see `fr ls`")
	case err == nil:
		if err := RemoveLocked(ctx, current, lookup, b.Options); err != nil {
			return err
		}
	case !workspace.IsAbsent(err):
		return err
	case wasThere:
		b.Log.Noticef("nothing to remove: the workspace of %s is gone already", w.Record.Branch)
		return nil
	}
	if b.DeleteBranch {
		row.Deletion, err = DeleteBranch(ctx, w, lookup, false)
	}
	return cmp.Or(err, b.Watcher.Done(*row))
}
