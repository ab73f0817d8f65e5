package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace/checkpoint"
	"fr/cmd/internal/workspace/review"
	"fr/cmd/internal/workspace/session"
	"fr/gitops"
	"fr/runner"
)

// maxOverlapNotes is how many of a workspace's overlaps get a note of their own.
const maxOverlapNotes = 3

// details explains each need, with the command that deals with it.
func (c lsCmd) details(a *app, listing review.Listing) (sections []ui.Section) {
	for _, row := range listing.Workspaces {
		section := ui.Section{Heading: row.Branch, Notes: notesOn(row)}
		if c.All {
			section.Heading = row.Branch + " in " + a.shortPath(row.Repo)
		}
		if len(section.Notes) > 0 {
			sections = append(sections, section)
		}
	}
	for _, r := range listing.Recoveries {
		note := ui.Note{Label: string(r.State), Text: runner.Join(r.Command...), Command: "fr recovery inspect " + r.ID}
		heading := fmt.Sprintf("recovery %s of %s, started %s", r.ID, filepath.Base(r.Source), ago(r.CreatedAt))
		sections = append(sections, ui.Section{Heading: heading, Notes: []ui.Note{note}})
	}
	for _, t := range listing.Templates {
		note := ui.Note{Label: ui.Bytes(t.Bytes), Text: fmt.Sprintf("the setup of %s, last used %s", t.Commit.Short(), ago(t.LastUsed))}
		heading := fmt.Sprintf("template of profile %s in %s", t.Profile, filepath.Base(t.Repo))
		sections = append(sections, ui.Section{Heading: heading, Notes: []ui.Note{note}})
	}
	return sections
}

func notesOn(r review.Row) (notes []ui.Note) {
	w := r.Workspace
	if !r.WorktreeExists && !w.Record.Pending {
		notes = append(notes, ui.Note{Label: "missing", Text: "the worktree is gone", Command: w.CommandLine("up")})
	}
	if r.Operation != gitops.NoOperation && r.Operation != gitops.Rebase {
		notes = append(notes, ui.Note{Label: "unfinished", Text: "git " + string(r.Operation), Command: inWorkspace(r, "git", "status")})
	}
	if r.OffBranch && r.Operation == gitops.NoOperation {
		text := "this row is for what is checked out, which is not " + r.Branch
		notes = append(notes, ui.Note{Label: "off its branch", Text: text, Command: inWorkspace(r, "git", "status")})
	}
	for _, need := range r.Needs {
		if need == review.Overlap {
			notes = append(notes, overlapNotes(r)...)
			continue
		}
		note := explainNeed(r, need)
		note.Label = string(need)
		// Sync and push would refuse, or act on other commits than those that were counted.
		isMidway := r.Operation != gitops.NoOperation || r.OffBranch || slices.Contains(r.Needs, review.UndoUnfinished)
		if isMidway && (need == review.Conflict || need == review.Unpushed) {
			note.Command = ""
		}
		notes = append(notes, note)
	}
	for _, unknown := range r.Unknown {
		text := strings.Join(needNames(unknown.Needs), ", ") + ", because " + unknown.Reason
		notes = append(notes, ui.Note{Label: "not checked", Text: text})
	}
	return notes
}

func inWorkspace(r review.Row, command ...string) string {
	return runner.Join(append([]string{"fr", "exec", "-b", r.Branch, "--"}, command...)...)
}

func explainNeed(r review.Row, need review.Need) ui.Note {
	w := r.Workspace
	switch need {
	case review.AgentWaiting:
		agent := r.Agents[slices.IndexFunc(r.Agents, func(agent session.Agent) bool { return agent.State == session.Waiting })]
		return ui.Note{Text: agent.Harness + " began to wait for your prompt or answer " + ago(agent.Since)}
	case review.UndoUnfinished:
		return ui.Note{Text: "an undo was cut short", Command: checkpoint.Of(w).CommandLine("undo")}
	case review.Rebasing:
		return ui.Note{Text: "resolve its conflicts and continue, or abort it", Command: inWorkspace(r, "git", "status")}
	case review.SetupFailed:
		return ui.Note{Text: r.Setup.Reason, Command: r.Setup.Retry}
	case review.Conflict:
		return ui.Note{Text: "with " + r.Base + " in " + ui.ShortList(r.Conflicts), Command: w.CommandLine("sync", "--stop")}
	case review.CIFailed, review.ChangesRequested:
		return ui.Note{Text: r.PR.URL}
	case review.StaleProfile:
		return ui.Note{Text: "profile " + r.Profile + " has changed since the container was made", Command: w.CommandLine("rebuild")}
	case review.Unpushed:
		push := w.CommandLine("push")
		if r.NeedsForce {
			push = w.CommandLine("push", "--force-with-lease")
		}
		return ui.Note{Text: ui.Count(*r.Unpushed, "commit"), Command: push}
	case review.Merged:
		if r.Dirty != nil && *r.Dirty {
			showIt := w.CommandLine("diff", "--against", "HEAD")
			return ui.Note{Text: "its commits have landed, but it has uncommitted work", Command: showIt}
		}
		return ui.Note{Text: "its work has landed", Command: w.CommandLine("down")}
	case review.Overlap:
	}
	return ui.Note{}
}

func overlapNotes(r review.Row) (notes []ui.Note) {
	var rest []string
	for i, clash := range r.Overlaps {
		if i >= maxOverlapNotes {
			rest = append(rest, clash.Branch)
			continue
		}
		notes = append(notes, ui.Note{
			Label: string(review.Overlap), Text: "with " + clash.Branch + " in " + ui.ShortList(clash.Files),
			Command: r.Workspace.CommandLine("diff", "--against", clash.Branch, "--", review.PathFromHere(r.Workspace, clash.Files[0])),
		})
	}
	if len(rest) > 0 {
		notes = append(notes, ui.Note{Label: string(review.Overlap), Text: "also with " + ui.ShortList(rest)})
	}
	return notes
}
