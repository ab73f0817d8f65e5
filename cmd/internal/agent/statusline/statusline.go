// Package statusline renders a harness's status line: which branch a session is on, and whether it is in a workspace.
package statusline

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace/session"
	"fr/state"
	"fr/state/safefs"
)

// Format is the shape of a status line.
type Format string

// The formats.
const (
	Plain   Format = "plain"
	ANSI    Format = "ansi"
	OneLine Format = "oneline"
	Claude  Format = "claude"
)

const (
	// oneLineWidth is the number of columns to which the OneLine format is cut.
	oneLineWidth = 40

	green, purple, reset = "\x1b[32m", "\x1b[35m", "\x1b[0m"
	noBranch             = "no branch"
)

// Input is the JSON that a harness sends to its status line command.
type Input struct {
	SessionID string `json:"session_id"`
	Cwd       string `json:"cwd"`
	Workspace struct {
		CurrentDir string `json:"current_dir"`
	} `json:"workspace"`
	Model struct {
		DisplayName string `json:"display_name"`
	} `json:"model"`
	ContextWindow struct {
		UsedPercentage *float64 `json:"used_percentage"`
	} `json:"context_window"`
}

// Status is the facts that a status line shows.
type Status struct {
	input Input
	dir   string
	// branch is "" when none is checked out. worktree is "" when the session is not in a workspace.
	branch, worktree string
}

// Of returns the status of the workspace that the session is bound to, or else of the session's folder. It never fails:
// whatever it can't find out is shown as absent.
func Of(ctx context.Context, home state.Home, input Input) Status {
	status := Status{input: input}
	status.dir, _ = filepath.Abs(cmp.Or(input.Workspace.CurrentDir, input.Cwd, "."))
	if record, bound := session.Bound(home, input.SessionID); bound {
		status.branch, status.worktree = record.Branch, record.Worktree
		return status
	}
	loc := location.Of(home, safefs.Destination("/", status.dir))
	if loc.Kind == location.OutsideGit {
		return status
	}
	checkout := loc.Repos[0].Here
	if loc.IsWorkspace() {
		checkout = loc.Outermost().Here
		status.worktree = checkout.Dir
	}
	status.branch, _ = checkout.QuickBranch(ctx)
	return status
}

// Lines returns the status in a format.
func (s Status) Lines(format Format) []string {
	branch := cmp.Or(ui.Printable(s.branch), noBranch)
	isolation, color, short, branchRow, worktreeRow := "none", purple, branch, noBranch, "no fr-isolation"
	if s.branch != "" {
		branchRow = "branch: " + branch
	}
	if s.worktree != "" {
		isolation, color, short, worktreeRow = "fr", green, "fr:"+branch, "worktree: "+ui.Printable(s.worktree)
	}
	if format == ANSI || (format == Claude && os.Getenv("NO_COLOR") == "") {
		branchRow, worktreeRow = color+branchRow+reset, color+worktreeRow+reset
	}
	switch format {
	case ANSI:
		return []string{branchRow, worktreeRow}
	case OneLine:
		return []string{ansi.Truncate(short, oneLineWidth, "…")}
	case Claude:
		return []string{s.modelRow(), branchRow + " | " + ui.Printable(abbreviateHome(s.dir)), worktreeRow}
	default:
		return []string{isolation, branchRow, worktreeRow}
	}
}

func (s Status) modelRow() string {
	row := ui.Printable(cmp.Or(s.input.Model.DisplayName, "Claude"))
	if used := s.input.ContextWindow.UsedPercentage; used != nil {
		row += fmt.Sprintf(" | context %.0f%%", *used)
	}
	return row
}

func abbreviateHome(dir string) string {
	if rest, inHome := safefs.Within(os.Getenv("HOME"), dir); inHome {
		return strings.TrimSuffix("~/"+rest, "/.")
	}
	return dir
}
