package cli

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
)

type statusColumn struct {
	title string
	cell  func(workspace.Status) string
}

func (c statusCmd) printTable(a *app, rows []workspace.Status) error {
	columns := []statusColumn{{"BRANCH", func(s workspace.Status) string { return s.Branch }}}
	if c.All {
		columns = slices.Insert(columns, 0, statusColumn{"REPO", func(s workspace.Status) string { return repo.Name(s.Repo) }})
	} else {
		columns = append(columns, statusColumn{"PROFILE", func(s workspace.Status) string { return s.Profile }})
	}
	if isTerminal(a.Out) {
		columns = append(columns, statusColumn{"CONTAINER", func(s workspace.Status) string { return string(s.Container) }},
			statusColumn{"SERVICES", servicesCell})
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
	if isTerminal(a.Out) { // scripts rely on the columns of a pipe
		columns = append(columns, statusColumn{"RUNNING", runningCell})
	}
	if c.Stats {
		columns = append(columns, statusColumn{"CPU, MEMORY", statsCell})
	}
	if isTerminal(a.Out) { // a terminal is narrow, so drop the empty columns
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

// servicesCell lists the Compose services whose state differs from that of the primary container.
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

// runningCell names each running job, and the program of each other command.
func runningCell(s workspace.Status) string {
	var programs []string
	for _, command := range s.Running {
		program, _, _ := strings.Cut(command.Title, " ")
		programs = append(programs, cmp.Or(command.Name, path.Base(program)))
	}
	return strings.Join(programs, " ")
}

func statsCell(s workspace.Status) string {
	if s.Stats == nil {
		return ""
	}
	used, _, _ := strings.Cut(s.Stats.Memory, " /")
	return s.Stats.CPU + ", " + used
}
