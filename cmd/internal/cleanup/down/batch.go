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

// Row converts the plan to a result row.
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

// Watcher is notified of each step of a batch as it happens.
type Watcher interface {
	Planned(Plan) error
	Removed(branch string) error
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
	// Yes lets All remove workspaces that are bound to sessions other than SessionID.
	Yes       bool
	SessionID string
	// Choose returns the workspaces to remove: at least one, and all of the same repository.
	Choose  func() ([]workspace.Workspace, error)
	Watcher Watcher
	// Finally is called with one of the workspaces after the removals were attempted, even if they failed.
	Finally func(context.Context, workspace.Workspace)
}

// Candidates returns the workspaces of a repository that this fr home may remove.
func Candidates(p *repo.Project) ([]workspace.Workspace, error) {
	all, err := workspace.List(p)
	all = slices.DeleteFunc(all, func(w workspace.Workspace) bool {
		ownerErr := w.CheckOwner()
		if ownerErr != nil {
			p.Log.Noticef("skipping a workspace: %v", ownerErr)
		}
		return ownerErr != nil
	})
	if err == nil && len(all) == 0 {
		err = refusal.New(refusal.NoWorkspace, "this repository has no workspace")
	}
	return all, err
}

// Run removes the chosen workspaces. It is no error if there are none.
func (b Batch) Run(ctx context.Context) ([]Row, error) {
	if b.Options.NoPreserve && !b.Options.Force {
		return nil, refusal.New(refusal.Usage, "--no-preserve permanently destroys work, so it requires --force").
			Then("leave out --no-preserve, or ask the operator")
	}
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
	branches := mapSlice(workspaces, func(w workspace.Workspace) string { return w.Record.Branch })
	lookup := upstream.Of(ctx, workspaces[0].Project, branches...)
	if !b.All && !b.DryRun { // no preview is needed, because Down makes the same checks
		rows = []Row{Plan{Workspace: workspaces[0]}.Row()}
	} else if rows, err = b.preview(ctx, workspaces, lookup); err != nil || b.DryRun {
		return rows, err
	}
	if b.All && !b.Yes {
		if err := checkConsent(rows, b.SessionID); err != nil {
			return nil, err
		}
	}
	defer b.Finally(ctx, workspaces[0])
	return rows, b.remove(ctx, workspaces, lookup, rows)
}

// preview plans each removal. Without All, it returns the refusal that the removal would give.
func (b Batch) preview(ctx context.Context, workspaces []workspace.Workspace, lookup *upstream.Lookup) ([]Row, error) {
	plans, err := iter.MapErr(workspaces, func(w *workspace.Workspace) (Plan, error) { return Preview(ctx, *w, lookup, b.Options) })
	if err != nil {
		return nil, err
	}
	rows := mapSlice(plans, Plan.Row)
	for _, plan := range plans {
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
	return refusal.New(refusal.NeedsConsent, "nothing was removed, because other sessions are bound to workspaces that would be removed:").
		Listing(others...).
		Then("remove your own with `fr isolation down --branch BRANCH`, or ask the operator to add --yes")
}

// remove removes each workspace whose row says TearDown. It continues after a failure, and returns the last one.
func (b Batch) remove(ctx context.Context, workspaces []workspace.Workspace, lookup *upstream.Lookup, rows []Row) (failure error) {
	for i, w := range workspaces {
		if rows[i].Action != TearDown || ctx.Err() != nil {
			continue
		}
		rows[i].Action = Removed
		existed, err := Remove(ctx, w, lookup, b.Options)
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
