package cli

import (
	"fmt"
	"strings"

	"fr/cmd/internal/cleanup/down"
	"fr/cmd/internal/cleanup/gc"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
)

type downCmd struct {
	branchArg
	Branch     branchName `xor:"which" placeholder:"BRANCH" complete:"workspaces" help:"${workspace_help}"`
	Worktree   *string    `xor:"which" placeholder:"PATH" help:"Remove the workspace at this path, in any repository."`
	All        bool       `xor:"which" help:"Remove every workspace of the repository that passes the guards."`
	DryRun     bool       `help:"Say what would happen, and change nothing."`
	Yes        bool       `help:"With --all, also remove workspaces that are bound to other sessions. For the operator only."`
	Force      bool       `help:"Skip the guards. The branch is kept, and other work is rescued. For the operator only."`
	NoPreserve bool       `help:"With --force, save nothing."`
	sessionFlag
	formatFlags
	repoFlag
}

func (downCmd) Help() string {
	return examples("Its guards refuse to remove a workspace that has an open PR, uncommitted or unmerged work, or a running command. "+
		"Ignored files such as .env are rescued first. The branch is always kept.",
		"fr isolation down --branch feat/login", "fr isolation down --all --dry-run")
}

func (c downCmd) Run(a *app) error {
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
		All: c.All, DryRun: c.DryRun, Yes: c.Yes, SessionID: caller.ID,
		Choose:  func() ([]workspace.Workspace, error) { return c.choose(a, caller.ID) },
		Watcher: downPrinter{a, c}, Finally: gc.StartAfter,
	}.Run(a.ctx)
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, rows, func() error { return nil }) // downPrinter has already printed the text
}

// choose returns the workspaces that the flags select.
func (c downCmd) choose(a *app, sessionID string) ([]workspace.Workspace, error) {
	if c.Worktree != nil {
		operator, here, err := c.openIfAny(a)
		if err != nil {
			return nil, err
		}
		w, err := workspace.AtFolder(operator, here, *c.Worktree)
		return []workspace.Workspace{w}, err
	}
	p, err := c.open(a)
	if err != nil {
		return nil, err
	} else if c.All {
		return down.Candidates(p)
	}
	w, err := workspace.Select(p, string(c.Branch), sessionID)
	return []workspace.Workspace{w}, err
}

// downPrinter prints the progress of `down` as it happens. With JSON output, it prints only the errors.
type downPrinter struct {
	*app
	command downCmd
}

func (p downPrinter) Planned(plan down.Plan) error {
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
	for _, run := range plan.Runs {
		details = append(details, "has the active run "+run.ID)
	}
	for _, bound := range row.Sessions {
		details = append(details, "bound to session "+bound.ID)
	}
	return p.printf("%s", strings.TrimSpace(fmt.Sprintf("%-9s  %s  %s", row.Action, row.Branch, strings.Join(details, "; "))))
}

func (p downPrinter) Removed(branch string) error {
	if p.command.wantsJSON() {
		return nil
	}
	return p.printf("isolation down: %s removed; the branch stays", branch)
}

func (p downPrinter) Failed(err error) { p.printRefusal(explain(err)) }
