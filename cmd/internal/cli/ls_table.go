package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/review"
	"fr/forge"
)

// unknownCell stands for a value that could not be found out.
const unknownCell = "?"

type lsColumn struct {
	title string
	cell  func(review.Row) string
}

// text lays out a listing for a terminal of that width, or for a pipe if it is 0.
func (c lsCmd) text(a *app, listing review.Listing, width int) string {
	if width == 0 {
		header, cells := pipedRows(listing)
		return ui.TableText(header, cells, 0)
	}
	var out strings.Builder
	if len(listing.Workspaces) > 0 {
		header, cells := c.fittedRows(listing.Workspaces)
		out.WriteString(ui.TableText(header, cells, width))
	}
	for _, section := range c.details(a, listing) {
		if out.Len() > 0 {
			out.WriteString("\n")
		}
		out.WriteString(section.Format(width))
	}
	return out.String()
}

// pipedColumns are the same whatever the flags are, because scripts rely on them.
var pipedColumns = []lsColumn{
	{"BRANCH", func(r review.Row) string { return r.Branch }},
	{"KIND", func(r review.Row) string { return string(r.Kind) }},
	{"NEEDS", func(r review.Row) string { return needsCell(r, ",") }},
	{"AHEAD", func(r review.Row) string { return numberCell(r.Ahead) }},
	{"BEHIND", func(r review.Row) string { return numberCell(r.Behind) }},
	{"CHANGE", func(r review.Row) string {
		if r.Change == nil {
			return unknownCell
		}
		return fmt.Sprintf("%d +%d -%d", r.Change.Files, r.Change.Added, r.Change.Deleted)
	}},
	{"FILES", func(r review.Row) string { return filesCell(r.Status) }},
	{"PR", func(r review.Row) string { return prCell(r.Status) }},
	{"CONTAINER", func(r review.Row) string { return containerCell(r.Status) }},
	{"RUNNING", func(r review.Row) string { return runningCell(r.Status) }},
	{"URLS", func(r review.Row) string { return strings.Join(r.URLs, " ") }},
	{"REPO", func(r review.Row) string { return r.Repo }},
	{"WORKTREE", func(r review.Row) string { return r.Worktree }},
	{"DISK", func(r review.Row) string { return diskCell(r, func(bytes int64) string { return fmt.Sprint(bytes) }) }},
	{"CPU, MEMORY", func(r review.Row) string { return statsCell(r.Status) }},
	{"AGENTS", agentsCell},
}

func (c lsCmd) fittedRows(rows []review.Row) (header []string, cells [][]string) {
	var columns []lsColumn
	if c.All {
		columns = append(columns, lsColumn{"REPO", func(r review.Row) string { return repo.Name(r.Repo) }})
	}
	columns = append(columns, []lsColumn{
		{"BRANCH", func(r review.Row) string { return r.Branch }}, {"COMMITS", divergenceCell}, {"CHANGE", changeCell}, {"PR", shortPRCell},
		{"AGENTS", agentsCell}, {"RUNNING", activityCell}, {"URLS", liveURLsCell},
		{"DISK", func(r review.Row) string { return diskCell(r, ui.Bytes) }},
		{"CPU, MEMORY", func(r review.Row) string { return statsCell(r.Status) }},
	}...)
	columns = slices.DeleteFunc(columns, func(column lsColumn) bool { // a terminal is narrow
		return !slices.ContainsFunc(rows, func(r review.Row) bool { return column.cell(r) != "" })
	})
	columns = append(columns, lsColumn{"NEEDS", func(r review.Row) string { return needsCell(r, " ") }})
	cells = make([][]string, len(rows))
	for _, column := range columns {
		header = append(header, column.title)
		for i, row := range rows {
			cells[i] = append(cells[i], cmp.Or(column.cell(row), "-"))
		}
	}
	return header, cells
}

func pipedRows(listing review.Listing) (header []string, cells [][]string) {
	for _, column := range pipedColumns {
		header = append(header, column.title)
	}
	add := func(cell func(lsColumn) string) {
		var row []string
		for _, column := range pipedColumns {
			row = append(row, cmp.Or(cell(column), "-"))
		}
		cells = append(cells, row)
	}
	for _, row := range listing.Workspaces {
		add(func(column lsColumn) string { return column.cell(row) })
	}
	for _, r := range listing.Recoveries {
		values := map[string]string{
			"BRANCH": r.ID, "KIND": string(r.Kind), "FILES": string(r.State), "REPO": r.Repo, "WORKTREE": r.Worktree,
		}
		add(func(column lsColumn) string { return values[column.title] })
	}
	for _, t := range listing.Templates {
		values := map[string]string{"BRANCH": t.ID, "KIND": string(t.Kind), "REPO": t.Repo, "DISK": fmt.Sprint(t.Bytes)}
		add(func(column lsColumn) string { return values[column.title] })
	}
	return header, cells
}

func needsCell(r review.Row, separator string) string {
	words := needNames(r.Needs)
	if len(r.Unknown) > 0 {
		words = append(words, unknownCell)
	}
	return strings.Join(words, separator)
}

func needNames(needs []review.Need) (names []string) {
	for _, need := range needs {
		names = append(names, string(need))
	}
	return names
}

func numberCell(n *int) string {
	if n == nil {
		return unknownCell
	}
	return strconv.Itoa(*n)
}

func divergenceCell(r review.Row) string {
	if r.Ahead == nil {
		return unknownCell
	}
	return fmt.Sprintf("↑%d ↓%d", *r.Ahead, *r.Behind)
}

func changeCell(r review.Row) string {
	cell := "-"
	switch {
	case !r.WorktreeExists:
		return "missing"
	case r.Change == nil:
		cell = unknownCell
	case r.Change.Added+r.Change.Deleted > 0:
		cell = fmt.Sprintf("+%d -%d", r.Change.Added, r.Change.Deleted)
	case r.Change.Files > 0:
		cell = ui.Count(r.Change.Files, "file")
	}
	if r.Dirty != nil && *r.Dirty {
		cell += "*"
	}
	return cell
}

// shortPRCell says one thing about a PR. A failure of CI and a request for changes are among the needs.
func shortPRCell(r review.Row) string {
	if r.PR == nil {
		return ""
	}
	word := strings.ToLower(string(r.PR.State))
	switch {
	case r.PR.State == workspace.PRUnknown:
		return unknownCell
	case r.PR.Checks == forge.ChecksPending:
		word = "pending"
	case r.PR.Checks == forge.ChecksFailed, r.PR.Review == forge.ChangesRequested:
	case r.PR.Review == forge.Approved:
		word = "approved"
	case r.PR.Checks == forge.ChecksPassed:
		word = "passed"
	}
	return fmt.Sprintf("#%d %s", r.PR.Number, word)
}

func agentsCell(r review.Row) string {
	var cells []string
	for _, agent := range r.Agents {
		cells = append(cells, agent.Harness+" "+string(agent.State))
	}
	return strings.Join(cells, ", ")
}

func isUp(r review.Row) bool { return r.Container == workspace.ContainerRunning }

// activityCell names the running commands, or else the container's state.
func activityCell(r review.Row) string {
	cell := runningCell(r.Status)
	switch {
	case isUp(r):
		cell = cmp.Or(cell, "idle")
	case r.Container == workspace.ContainerAbsent:
		cell = "no container"
	case r.Mode.HasContainer():
		cell = string(r.Container)
	}
	return strings.TrimSuffix(cell+", "+servicesCell(r.Status), ", ")
}

// liveURLsCell leaves out the URLs at which nothing can be listening.
func liveURLsCell(r review.Row) string {
	if !isUp(r) && len(r.Running) == 0 {
		return ""
	}
	return strings.Join(r.URLs, " ")
}

func diskCell(r review.Row, format func(int64) string) string {
	switch disk := r.Disk; {
	case disk == nil:
		return ""
	case disk.Worktree == nil || disk.Runtime == nil || disk.Container == nil:
		return unknownCell
	default:
		return format(*disk.Worktree + *disk.Runtime + *disk.Container)
	}
}
