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

// Action is what a plan calls for, or what was done.
type Action string

// A plan says TearDown or Keep. A workspace that was then torn down is Removed.
const (
	TearDown Action = "tear down"
	Keep     Action = "keep"
	Removed  Action = "removed"
)

// Row is the result for one workspace.
type Row struct {
	Branch   string   `json:"branch"`
	Worktree string   `json:"worktree"`
	Action   Action   `json:"action"`
	Reasons  []Reason `json:"reasons"`
	// Loses is what would be deleted with the worktree, and so is rescued.
	Loses    []string        `json:"loses"`
	Sessions []state.Session `json:"sessions"`
}

// Row is the plan as a result.
func (p Plan) Row() Row {
	record := p.Workspace.Record
	row := Row{
		Branch: record.Branch, Worktree: record.Worktree, Action: TearDown, Sessions: record.Sessions,
		Reasons: append([]Reason{}, p.Reasons...), Loses: append([]string{}, p.Loses...),
	}
	if len(p.Reasons) > 0 {
		row.Action = Keep
	}
	return row
}

// Watcher is told of each step of a batch as it happens.
type Watcher interface {
	Planned(Plan) error
	Removed(branch string) error
	// Failed gets each failure but the last, which the batch returns.
	Failed(error)
}

// Batch is one `down` command.
type Batch struct {
	repo.Operator
	Options Options
	// All skips the workspaces that must stay, where otherwise such a workspace is refused.
	All    bool
	DryRun bool
	// Yes lets All remove workspaces that are bound to other sessions than SessionID.
	Yes       bool
	SessionID string
	// Choose returns at least one workspace, all of one repository.
	Choose  func() ([]workspace.Workspace, error)
	Watcher Watcher
	// Finally is called with one of the workspaces once removals were tried, whatever their outcome.
	Finally func(context.Context, workspace.Workspace)
}

// Candidates returns the workspaces of a repository that this fr home may remove.
func Candidates(p *repo.Project) ([]workspace.Workspace, error) {
	all, err := workspace.List(p)
	all = slices.DeleteFunc(all, func(w workspace.Workspace) bool {
		foreign := w.CheckOwner()
		if foreign != nil {
			p.Log.Noticef("keeping one: %v", foreign)
		}
		return foreign != nil
	})
	if err == nil && len(all) == 0 {
		err = refusal.New(refusal.NoWorkspace, "this repository has no workspace")
	}
	return all, err
}

// Run removes the chosen workspaces. It is no error if there are none.
func (b Batch) Run(ctx context.Context) ([]Row, error) {
	rows := []Row{}
	workspaces, err := b.Choose()
	if absent, ok := errors.AsType[*refusal.Error](err); ok && workspace.IsAbsent(absent) {
		b.Log.Noticef("nothing to remove: %s", absent.Message)
	} else if err != nil {
		return nil, err
	} else if rows, err = b.planAndRemove(ctx, workspaces); err != nil {
		return nil, err
	}
	if !b.DryRun {
		if err := session.DisarmIfDone(ctx, b.Home, b.SessionID); err != nil {
			b.Log.Warnf("the session's sentinel stays armed: %v", err)
		}
	}
	return rows, nil
}

func (b Batch) planAndRemove(ctx context.Context, workspaces []workspace.Workspace) (rows []Row, err error) {
	branches := each(workspaces, func(w workspace.Workspace) string { return w.Record.Branch })
	view := upstream.Of(ctx, workspaces[0].Project, branches...)
	if !b.All && !b.DryRun { // the removal itself applies the guards
		rows = []Row{Plan{Workspace: workspaces[0]}.Row()}
	} else if rows, err = b.preview(ctx, workspaces, view); err != nil || b.DryRun {
		return rows, err
	}
	if b.All && !b.Yes {
		if err := checkConsent(rows, b.SessionID); err != nil {
			return nil, err
		}
	}
	defer b.Finally(ctx, workspaces[0])
	return rows, b.remove(ctx, workspaces, view, rows)
}

// preview plans each removal. Without All, it refuses as the removal would.
func (b Batch) preview(ctx context.Context, workspaces []workspace.Workspace, view *upstream.Lookup) ([]Row, error) {
	plans, err := iter.MapErr(workspaces, func(w *workspace.Workspace) (Plan, error) { return Preview(ctx, *w, view, b.Options) })
	if err != nil {
		return nil, err
	}
	rows := make([]Row, len(plans))
	for i, plan := range plans {
		rows[i] = plan.Row()
		err = cmp.Or(err, b.Watcher.Planned(plan))
	}
	if !b.All && rows[0].Action == Keep {
		return nil, plans[0].Refusal()
	}
	return rows, err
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
	return refusal.New(refusal.NeedsConsent, "nothing was removed, because other sessions hold workspaces that would go:").Listing(others...).
		Then("remove your own with `fr isolation down --branch BRANCH`, or ask the operator to add --yes")
}

// remove continues after a failure.
func (b Batch) remove(ctx context.Context, workspaces []workspace.Workspace, view *upstream.Lookup, rows []Row) (failure error) {
	for i, w := range workspaces {
		if rows[i].Action != TearDown || ctx.Err() != nil {
			continue
		}
		rows[i].Action = Removed
		existed, err := Down(ctx, w, view, b.Options)
		if err == nil && !existed {
			b.Log.Noticef("nothing to remove: the workspace of %s is gone already", w.Record.Branch)
		} else if err == nil {
			err = b.Watcher.Removed(w.Record.Branch)
		}
		if err != nil && failure != nil {
			b.Watcher.Failed(failure)
		}
		failure = cmp.Or(err, failure)
	}
	return cmp.Or(failure, ctx.Err())
}
