package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
)

type statusCmd struct {
	Branch    branchName `placeholder:"BRANCH" complete:"workspaces" help:"Show only this branch's workspace."`
	Session   *string    `placeholder:"ID" help:"Show only the workspace that this session is bound to."`
	All       bool       `help:"Show the workspaces of every repository, with how far each is ahead of and behind origin's default branch."`
	Stats     bool       `help:"Add each running container's use of CPU and memory."`
	PushCheck bool       `help:"Add where a push would go, and which credentials the container holds."`
	formatFlags
	repoFlag
}

func (statusCmd) Help() string {
	return examples("", "fr isolation status", "fr isolation status --all", `fr isolation status --jq '.[] | select(.dirty) | .branch'`)
}

// list returns the named workspace, or else all of the repository or of everywhere.
func (f workspaceFlags) list(a *app, everywhere bool) ([]workspace.Workspace, error) {
	if everywhere {
		operator, here, err := f.openIfAny(a)
		if err != nil {
			return nil, err
		}
		all, err := workspace.ListAll(operator, here)
		return slices.DeleteFunc(all, func(w workspace.Workspace) bool { return f.Branch != "" && w.Record.Branch != string(f.Branch) }), err
	}
	p, err := f.open(a)
	if err != nil {
		return nil, err
	} else if f.Branch == "" {
		return workspace.List(p)
	}
	w, err := workspace.ForBranch(p, string(f.Branch))
	return []workspace.Workspace{w}, err
}

func (c statusCmd) Run(a *app) error {
	workspaces, err := workspaceFlags{Branch: c.Branch, repoFlag: c.repoFlag}.list(a, c.All)
	if err != nil {
		return err
	}
	if c.Session != nil {
		if err := session.CheckID(*c.Session); err != nil {
			return err
		}
		workspaces = slices.DeleteFunc(workspaces, func(w workspace.Workspace) bool { return !w.Record.Holds(*c.Session) })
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
		return cmp.Or(c.table(a, rows), a.pushChecks(rows))
	})
}

type statusColumn struct {
	title string
	cell  func(workspace.Status) string
}

func (c statusCmd) table(a *app, rows []workspace.Status) error {
	columns := []statusColumn{{"BRANCH", func(s workspace.Status) string { return s.Branch }}}
	if c.All {
		columns = slices.Insert(columns, 0, statusColumn{"REPO", func(s workspace.Status) string { return repo.Name(s.Repo) }})
	} else {
		columns = append(columns, statusColumn{"PROFILE", func(s workspace.Status) string { return s.Profile }})
	}
	if isTerminal(a.Out) {
		columns = append(columns, statusColumn{"CONTAINER", func(s workspace.Status) string { return string(s.Container) }}, statusColumn{"SERVICES", servicesCell})
	} else {
		columns = append(columns, statusColumn{"CONTAINER", containerCell})
	}
	columns = append(columns, statusColumn{"FILES", filesCell})
	if c.All {
		columns = append(columns, statusColumn{"COMMITS", commitsCell})
	}
	columns = append(columns, statusColumn{"PR", prCell}, statusColumn{"PORTS", portsCell},
		statusColumn{"USED", func(s workspace.Status) string { return ago(s.LastUsed) }})
	if !c.All {
		columns = append(columns, statusColumn{"SESSIONS", sessionsCell})
	}
	if c.Stats {
		columns = append(columns, statusColumn{"CPU, MEMORY", statsCell})
	}
	if isTerminal(a.Out) { // there, room is short
		columns = slices.DeleteFunc(columns, func(column statusColumn) bool {
			return !slices.ContainsFunc(rows, func(s workspace.Status) bool { return column.cell(s) != "" })
		})
	} else {
		columns = append(columns, statusColumn{"WORKTREE", func(s workspace.Status) string { return s.Worktree }})
	}
	var header []string
	cells := make([][]string, len(rows))
	for _, column := range columns {
		header = append(header, column.title)
		for i, row := range rows {
			cells[i] = append(cells[i], cmp.Or(column.cell(row), "-"))
		}
	}
	return ui.Table(a.Out, header, cells)
}

func containerCell(s workspace.Status) string {
	return strings.TrimSuffix(string(s.Container)+", "+servicesCell(s), ", ")
}

// servicesCell names the services whose state is not the main container's.
func servicesCell(s workspace.Status) string {
	var cells []string
	for _, name := range slices.Sorted(maps.Keys(s.Services)) {
		if s.Services[name] != s.Container {
			cells = append(cells, name+" "+string(s.Services[name]))
		}
	}
	return strings.Join(cells, ", ")
}

func filesCell(s workspace.Status) string {
	switch {
	case !s.WorktreeExists:
		return "missing"
	case s.Dirty == nil:
		return "unknown"
	case *s.Dirty:
		return "dirty"
	}
	return "clean"
}

func commitsCell(s workspace.Status) string {
	if s.Ahead == nil {
		return ""
	}
	return fmt.Sprintf("+%d -%d", *s.Ahead, *s.Behind)
}

func prCell(s workspace.Status) string {
	switch {
	case s.PR == nil:
		return ""
	case s.PR.Number == 0:
		return string(s.PR.State)
	}
	return fmt.Sprintf("#%d %s", s.PR.Number, s.PR.State)
}

func portsCell(s workspace.Status) string {
	var cells []string
	for _, lease := range s.Ports {
		if s.Mode.HasContainer() {
			cells = append(cells, fmt.Sprintf("%d->%s", lease.Host, lease.Port))
		} else {
			cells = append(cells, fmt.Sprint(lease.Host))
		}
	}
	return strings.Join(cells, " ")
}

func sessionsCell(s workspace.Status) string {
	var ids []string
	for _, bound := range s.Sessions {
		ids = append(ids, bound.ID)
	}
	return strings.Join(ids, " ")
}

func statsCell(s workspace.Status) string {
	if s.Stats == nil {
		return ""
	}
	used, _, _ := strings.Cut(s.Stats.Memory, " /")
	return s.Stats.CPU + ", " + used
}

func (a *app) pushChecks(rows []workspace.Status) error {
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
	for _, line := range lines {
		if err := a.printf("%s", line); err != nil {
			return err
		}
	}
	return nil
}
