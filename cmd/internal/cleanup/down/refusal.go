package down

import (
	"fmt"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/superpowers"
)

// nextSteps says what the user should do about each kind of reason.
var nextSteps = map[ReasonKind]string{
	RunningAgent:   "quit that agent",
	RunningCommand: "let the command finish",
	OpenPR:         "merge or close the PR",
	Dirty:          "commit the changes, or discard them",
	Unfinished:     "finish or abort that git operation",
	Unreferenced:   "put those commits on a branch, or push them if they are in a nested repository",
	OtherBranch:    "switch back to the workspace's branch",
	NotLanded:      "get the work merged; `fr pr` opens a PR",
	Unverifiable:   "see what `fr ls` warns of, and check that origin is reachable and the worktree is mounted",
	Unrescuable:    "delete that data, or move it out of the worktree",
}

// Refusal returns the error for a plan that has at least one reason. The first reason decides its code and its next
// step.
func (p Plan) Refusal() *refusal.Error {
	code := refusal.NotFinished
	switch p.Reasons[0].Kind {
	case RunningCommand, RunningAgent:
		code = refusal.Busy
	case Dirty, Unfinished, Unreferenced:
		code = refusal.UnsavedWork
	default:
	}
	refused := refusal.New(code, "refusing to remove the workspace of %s:", p.Workspace.Record.Branch).Listing(p.ReasonDetails()...)
	for _, run := range p.Runs {
		refused.Details = append(refused.Details, "removing it would end "+describeRun(run))
	}
	first, again := p.Reasons[0], p.Workspace.CommandLine("down")
	if first.cure != "" {
		return refused.Then("%s, then run `%s` again", first.cure, again)
	}
	next := nextSteps[first.Kind]
	if first.Kind == RunningCommand && p.Workspace.Record.Mode().OwnsWorktree() {
		next += ", or end it with `" + p.Workspace.CommandLine("stop") + "`"
	}
	return refused.Then("%s, then run `%s` again. "+
		"To remove it as it is, ask the operator for --force: the branch stays, and the rest is rescued", next, again)
}

// ReasonDetails returns the text of each reason.
func (p Plan) ReasonDetails() []string {
	return mapSlice(p.Reasons, func(reason Reason) string { return reason.Detail })
}

func describeRun(run superpowers.Run) string {
	if run.Cursor == "" {
		return "the active run " + run.ID
	}
	return fmt.Sprintf("the active run %s, at step %s", run.ID, run.Cursor)
}
