package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/cleanup/down"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/state"
	"fr/state/safefs"
)

type downCmd struct {
	Branch     branchName `xor:"which" placeholder:"BRANCH" complete:"workspaces" help:"The workspace. The default is the one around the current folder, else the session's, else the only one."`
	Worktree   *string    `xor:"which" placeholder:"PATH" help:"The workspace with this folder, in whichever repository."`
	All        bool       `xor:"which" help:"Every workspace of the repository that may go."`
	DryRun     bool       `help:"Say what would happen, and change nothing."`
	Yes        bool       `help:"With --all, also remove workspaces that are bound to other sessions. For the operator only."`
	Force      bool       `help:"Skip the guards. The branch stays, and the rest is rescued. For the operator only."`
	NoPreserve bool       `help:"With --force, save nothing."`
	sessionFlag
	formatFlags
	repoFlag
}

func (downCmd) Help() string {
	return examples("It refuses while the workspace has an open PR, uncommitted or unmerged work, or a running command. "+
		"Ignored files such as .env are rescued first. The branch always stays.",
		"fr isolation down --branch feat/login", "fr isolation down --all --dry-run")
}

// downAction is what a plan calls for, or what was done.
type downAction string

const (
	tearDown downAction = "tear down"
	keep     downAction = "keep"
	removed  downAction = "removed"
)

type downRow struct {
	Branch   string        `json:"branch"`
	Worktree string        `json:"worktree"`
	Action   downAction    `json:"action"`
	Reasons  []down.Reason `json:"reasons"`
	// Loses is what goes with the worktree, and is rescued.
	Loses    []string        `json:"loses"`
	Sessions []state.Session `json:"sessions"`
}

func rowOf(plan down.Plan) downRow {
	record := plan.Workspace.Record
	row := downRow{
		Branch: record.Branch, Worktree: record.Worktree, Action: tearDown, Sessions: record.Sessions,
		Reasons: append([]down.Reason{}, plan.Reasons...), Loses: append([]string{}, plan.Loses...),
	}
	if len(plan.Reasons) > 0 {
		row.Action = keep
	}
	return row
}

func (c downCmd) options() down.Options {
	return down.Options{Force: c.Force, NoPreserve: c.NoPreserve}
}

func (c downCmd) Run(a *app) error {
	if c.NoPreserve && !c.Force {
		return refusal.New(refusal.Usage, "--no-preserve destroys work for good, and needs --force").Then("leave it out, or ask the operator")
	}
	caller, err := c.session()
	if err != nil {
		return err
	}
	workspaces, err := c.choose(a, caller.ID)
	if workspace.IsAbsent(err) {
		a.notes.Noticef("nothing to remove: %s", explain(err).Message)
		if !c.DryRun {
			a.settleSentinel(caller.ID)
		}
		return render(a, c.formatFlags, []downRow{}, func() error { return nil })
	} else if err != nil {
		return err
	}
	branches := make([]string, len(workspaces))
	for i, w := range workspaces {
		branches[i] = w.Record.Branch
	}
	view := upstream.Of(a.ctx, workspaces[0].Project, branches...)
	rows := []downRow{rowOf(down.Plan{Workspace: workspaces[0]})}
	if c.All || c.DryRun {
		if rows, err = c.preview(a, workspaces, view); err != nil {
			return err
		}
	}
	if !c.DryRun {
		if err := c.consent(rows, caller.ID); err != nil {
			return err
		}
		if err := c.remove(a, workspaces, view, rows); err != nil {
			return err
		}
		a.settleSentinel(caller.ID)
	}
	return render(a, c.formatFlags, rows, func() error { return nil })
}

// choose returns at least one workspace, all of one repository.
func (c downCmd) choose(a *app, sessionID string) ([]workspace.Workspace, error) {
	if c.Worktree != nil {
		w, err := c.byFolder(a)
		return []workspace.Workspace{w}, err
	}
	p, err := c.open(a)
	if err != nil {
		return nil, err
	}
	if !c.All {
		w, err := workspace.Select(p, string(c.Branch), sessionID)
		return []workspace.Workspace{w}, err
	}
	all, err := workspace.In(p)
	all = slices.DeleteFunc(all, func(w workspace.Workspace) bool {
		foreign := w.Ours()
		if foreign != nil {
			a.notes.Noticef("keeping one: %v", foreign)
		}
		return foreign != nil
	})
	if err == nil && len(all) == 0 {
		err = refusal.New(refusal.NoWorkspace, "this repository has no workspace")
	}
	return all, err
}

func (c downCmd) byFolder(a *app) (workspace.Workspace, error) {
	path, err := filepath.Abs(*c.Worktree)
	if err != nil || *c.Worktree == "" {
		return workspace.Workspace{}, refusal.New(refusal.BadPath, "--worktree %q names no folder", *c.Worktree).Then("give an absolute path")
	}
	path = safefs.RealPath(path)
	all, err := workspaceFlags{repoFlag: c.repoFlag}.list(a, true)
	if err != nil {
		return workspace.Workspace{}, err
	}
	if i := slices.IndexFunc(all, func(w workspace.Workspace) bool { return w.Record.Worktree == path }); i >= 0 {
		return all[i], nil
	}
	if present, err := safefs.Exists(path); present || err != nil {
		return workspace.Workspace{}, refusal.New(refusal.BadPath, "%s is not the worktree of an fr workspace, so fr leaves it alone", path).
			Then("see `fr isolation status --all`")
	}
	return workspace.Workspace{}, refusal.New(refusal.NoWorkspace, "there is no workspace at %s", path)
}

// preview prints a row for each workspace. A lone one that would be refused is refused here too.
func (c downCmd) preview(a *app, workspaces []workspace.Workspace, view *upstream.View) ([]downRow, error) {
	plans, err := iter.MapErr(workspaces, func(w *workspace.Workspace) (down.Plan, error) {
		return down.Preview(a.ctx, *w, view, c.options())
	})
	if err != nil {
		return nil, err
	}
	rows := make([]downRow, len(plans))
	for i, plan := range plans {
		if rows[i] = rowOf(plan); !c.wantsJSON() {
			err = cmp.Or(err, a.printPlan(plan, c.NoPreserve))
		}
	}
	if !c.All && rows[0].Action == keep {
		return nil, plans[0].Refusal()
	}
	return rows, err
}

func (a *app) printPlan(plan down.Plan, noPreserve bool) error {
	row := rowOf(plan)
	var details []string
	for _, reason := range plan.Reasons {
		details = append(details, reason.Detail)
	}
	if row.Action == tearDown && len(plan.Loses) > 0 {
		details = append(details, map[bool]string{false: "rescues ", true: "destroys "}[noPreserve]+ui.Few(plan.Loses))
	}
	for _, run := range plan.Runs {
		details = append(details, "has the active run "+run.ID)
	}
	for _, bound := range row.Sessions {
		details = append(details, "bound to session "+bound.ID)
	}
	return a.printf("%s", strings.TrimSpace(fmt.Sprintf("%-9s  %s  %s", row.Action, row.Branch, strings.Join(details, "; "))))
}

func (c downCmd) consent(rows []downRow, caller string) error {
	var others []string
	for _, row := range rows {
		for _, bound := range row.Sessions {
			if row.Action == tearDown && bound.ID != caller {
				others = append(others, row.Branch+" is bound to session "+bound.ID)
			}
		}
	}
	if !c.All || c.Yes || len(others) == 0 {
		return nil
	}
	return refusal.New(refusal.NeedsConsent, "nothing was removed, because other sessions hold workspaces that would go:").Listing(others...).
		Then("remove your own with `fr isolation down --branch BRANCH`, or ask the operator to add --yes")
}

// remove goes on after a failure. It returns the last, having shown the others.
func (c downCmd) remove(a *app, workspaces []workspace.Workspace, view *upstream.View, rows []downRow) (failure error) {
	if workspaces[0].Record.Target != state.TargetExternal {
		defer a.startSweep()
	}
	for i, w := range workspaces {
		if rows[i].Action != tearDown || a.ctx.Err() != nil {
			continue
		}
		existed, err := down.Down(a.ctx, w, view, c.options())
		if rows[i].Action = removed; err == nil && !existed {
			a.notes.Noticef("nothing to remove: the workspace of %s is gone already", w.Record.Branch)
		} else if err == nil && !c.wantsJSON() {
			err = a.printf("isolation down: %s removed; the branch stays", w.Record.Branch)
		}
		if err != nil && failure != nil {
			a.show(explain(failure))
		}
		failure = cmp.Or(err, failure)
	}
	return cmp.Or(failure, a.ctx.Err())
}
