package cli

import (
	"cmp"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
)

type statusCmd struct {
	Branch    branchName `placeholder:"BRANCH" complete:"workspaces" help:"Show only this branch's workspace."`
	Session   *string    `placeholder:"ID" help:"Show only the workspace that this session is bound to."`
	All       bool       `help:"Show the workspaces of every repository."`
	Stats     bool       `help:"Also show each running container's CPU and memory use."`
	PushCheck bool       `help:"Also show where a push would go, and which credentials the container has."`
	formatFlags
	repoFlag
}

func (statusCmd) Help() string {
	return examples("With --all, it also shows how many commits each workspace is ahead of and behind the default branch.",
		"fr isolation status", "fr isolation status --all", `fr isolation status --jq '.[] | select(.dirty) | .branch'`)
}

func (c statusCmd) Run(a *app) error {
	workspaces, err := workspaceFlags{Branch: c.Branch, repoFlag: c.repoFlag}.list(a, c.All)
	if err != nil {
		return err
	}
	if c.Session != nil {
		if workspaces, err = workspace.BoundTo(workspaces, *c.Session); err != nil {
			return err
		}
	}
	rows, err := workspace.Statuses(a.ctx, workspaces, workspace.Extras{Divergence: c.All, Stats: c.Stats, PushCheck: c.PushCheck})
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, rows, func() error {
		if len(rows) == 0 {
			a.log.Noticef("no workspaces")
			return nil
		}
		return cmp.Or(c.printTable(a, rows), a.printPushChecks(rows))
	})
}

func (a *app) printPushChecks(rows []workspace.Status) error {
	var lines []string
	for _, row := range rows {
		check := row.PushCheck
		if check == nil {
			continue
		}
		lines = append(lines, "", "push check of "+check.Branch)
		for _, remote := range check.Remotes {
			lines = append(lines, "  remote "+remote.Name+": "+remote.URL)
		}
		agent := check.SSHAgent.Detail
		if present := check.SSHAgent.Present; present != nil {
			agent = map[bool]string{true: "present", false: "absent"}[*present] + "; " + agent
		}
		lines = append(lines, "  forge: "+check.Backend, "  ssh agent in the container: "+agent)
		if len(check.Credentials) > 0 {
			lines = append(lines, "  credentials in the container: "+ui.ShortList(check.Credentials))
		}
		lines = append(lines, "  "+check.Guidance)
	}
	return a.printLines(lines)
}
