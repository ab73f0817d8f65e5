package cli

import (
	"fmt"
	"strings"

	"fr/cmd/internal/cleanup/down"
	"fr/cmd/internal/cleanup/gc"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
)

type downCmd struct {
	Branches     []branchName `arg:"" optional:"" name:"branch" help:"The branches of the workspaces to remove."`
	Branch       branchName   `xor:"which" placeholder:"BRANCH" complete:"workspaces" help:"${workspace_help}"`
	Worktree     *string      `xor:"which" placeholder:"PATH" help:"Remove the workspace at this path, in any repository."`
	All          bool         `xor:"which" help:"Remove every workspace of the repository that passes the guards."`
	DeleteBranch bool         `help:"Also delete each local branch that has landed."`
	DryRun       bool         `help:"Say what would happen, and change nothing."`
	Yes          bool         `help:"With --all, also remove workspaces that are bound to other sessions. For the operator only."`
	Force        bool         `help:"Skip the guards. The branch is kept, and other work is rescued. For the operator only."`
	NoPreserve   bool         `help:"With --force, save nothing."`
	sessionFlag
	formatFlags
	repoFlag
}

func (downCmd) Help() string {
	return examples("Its guards refuse to remove a workspace that has an open PR, uncommitted or unmerged work, or a running command. "+
		"Ignored files such as .env are rescued first. A branch that has not landed is always kept.",
		"fr down feat/login", "fr down feat/login fix/crash --delete-branch", "fr down --all --dry-run")
}

func (c downCmd) Run(a *app) error {
	if len(c.Branches) > 0 && (c.All || c.Worktree != nil || c.Branch != "") {
		return refusal.New(refusal.Usage, "a branch as an argument can't be combined with --branch, --worktree or --all").
			Then("use one of them; `fr down ONE TWO` removes several workspaces")
	} else if c.Branch != "" {
		c.Branches = []branchName{c.Branch}
	}
	caller, err := c.session()
	if err != nil {
		return err
	}
	operator, err := a.operator()
	if err != nil {
		return err
	}
	rows, err := down.Batch{
		Operator: operator, Options: down.Options{Force: c.Force, NoPreserve: c.NoPreserve},
		All: c.All, DryRun: c.DryRun, DeleteBranch: c.DeleteBranch, Yes: c.Yes, SessionID: caller.ID,
		Choose:  func() (down.Choice, error) { return c.choose(a, caller.ID) },
		Watcher: downPrinter{a, c}, Finally: gc.StartAfter,
	}.Run(a.ctx)
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, rows, func() error { return nil }) // downPrinter has already printed the text
}

// choose returns the workspaces that the flags select.
func (c downCmd) choose(a *app, sessionID string) (down.Choice, error) {
	if c.Worktree != nil {
		operator, here, err := c.openIfAny(a)
		if err != nil {
			return down.Choice{}, err
		}
		w, err := workspace.AtFolder(operator, here, *c.Worktree)
		return down.Choice{Workspaces: []workspace.Workspace{w}}, err
	}
	p, err := c.open(a)
	switch {
	case err != nil:
		return down.Choice{}, err
	case c.All:
		return down.All(p)
	case len(c.Branches) > 0:
		var names []string
		for _, name := range c.Branches {
			names = append(names, string(name))
		}
		return down.Named(a.ctx, p, names)
	}
	w, err := workspace.Select(p, "", sessionID)
	return down.Choice{Workspaces: []workspace.Workspace{w}}, err
}

// downPrinter prints the progress of `down` as it happens. With JSON output, it prints only the errors.
type downPrinter struct {
	*app
	command downCmd
}

func (p downPrinter) Planned(plan down.Plan, deletion down.Deletion) error {
	if p.command.wantsJSON() {
		return nil
	}
	row := plan.Row()
	var details []string
	for _, reason := range plan.Reasons {
		details = append(details, reason.Detail)
	}
	if row.Action == down.TearDown && len(plan.Loses) > 0 {
		verb := "rescues "
		if p.command.NoPreserve {
			verb = "destroys "
		}
		details = append(details, verb+ui.ShortList(plan.Loses))
	}
	if row.Action == down.TearDown {
		for _, name := range row.Jobs {
			details = append(details, "ends the job "+name)
		}
	}
	for _, run := range plan.Runs {
		details = append(details, "has the active run "+run.ID)
	}
	for _, bound := range row.Sessions {
		details = append(details, "bound to session "+bound.ID)
	}
	if deletion != (down.Deletion{}) {
		details = append(details, deletion.Describe(true))
	}
	return p.printf("%s", strings.TrimSpace(fmt.Sprintf("%-9s  %s  %s", row.Action, row.Branch, strings.Join(details, "; "))))
}

func (p downPrinter) Done(row down.Row) error {
	if p.command.wantsJSON() {
		return nil
	} else if row.Action == down.BranchOnly {
		return p.printf("isolation down: %s: %s", row.Branch, row.Describe(false))
	}
	return p.printf("isolation down: %s removed; %s", row.Branch, row.Describe(false))
}

func (p downPrinter) Failed(err error) { p.printRefusal(explain(err)) }
