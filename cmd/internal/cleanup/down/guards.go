package down

import (
	"fmt"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/rescue"
	"fr/cmd/internal/worktree/superpowers"
	"fr/forge"
	"fr/gitops"
)

// ReasonKind is the stable name of a reason to keep a workspace.
type ReasonKind string

// The guards, in the order in which they are reported.
const (
	RunningCommand ReasonKind = "running_exec"
	OpenPR         ReasonKind = "open_pr"
	Dirty          ReasonKind = "dirty"
	Unfinished     ReasonKind = "unfinished_operation"
	Unreferenced   ReasonKind = "unreferenced_commits"
	OtherBranch    ReasonKind = "other_branch"
	NotLanded      ReasonKind = "not_landed"
	Unverifiable   ReasonKind = "unverifiable"
	// Unrescuable applies only when nobody is there to read what a rescue left out.
	Unrescuable ReasonKind = "unrescuable"
)

// Reason is a guard that holds, in words.
type Reason struct {
	Kind   ReasonKind `json:"guard"`
	Detail string     `json:"detail"`
}

// landed is the answer to whether a branch's content is on the default branch.
type landedAs int

const (
	landedUnknown landedAs = iota
	landedYes
	landedNo
	// nowhereToLand is for a repository without origin.
	nowhereToLand
)

// facts is everything that the guards depend on.
type facts struct {
	branch  string
	running bool
	// hollow means that the folder is gone or was never finished, or is not fr's to remove.
	hollow bool
	// unmounted is why a missing folder may still hold work.
	unmounted error

	// checkedOut is "" for a detached HEAD.
	checkedOut string
	loss       rescue.Loss
	lossErr    error

	pr    *forge.PR
	prErr error

	landed     landedAs
	trunk      string
	missing    []string
	landingErr error
}

// judge returns every reason to keep a workspace.
func judge(f facts, unattended bool) []Reason {
	var reasons []Reason
	add := func(guard ReasonKind, format string, args ...any) {
		reasons = append(reasons, Reason{Kind: guard, Detail: fmt.Sprintf(format, args...)})
	}
	if f.running {
		add(RunningCommand, "a command is running in it")
	}
	if f.unmounted != nil {
		add(Unverifiable, "%v", f.unmounted)
	}
	if f.hollow {
		return reasons
	}
	if f.pr != nil && f.pr.State == forge.Open {
		add(OpenPR, "its PR is open: %s", f.pr.URL)
	}
	if f.lossErr != nil {
		add(Unverifiable, "its worktree could not be checked: %s", ui.OneLine(f.lossErr))
	}
	for _, nested := range append([]rescue.Nested{{Work: f.loss.Work}}, f.loss.Nested...) {
		where, holder := "", "no branch holds"
		if nested.Path != "" {
			where, holder = " in "+nested.Path, "no remote has"
		}
		if len(nested.Changes) > 0 {
			add(Dirty, "it has uncommitted changes%s: %s", where, ui.ShortList(paths(nested.Changes)))
		}
		if nested.Operation != gitops.NoOperation {
			add(Unfinished, "a %s is under way%s", nested.Operation, where)
		}
		if len(nested.Commits) > 0 {
			add(Unreferenced, "it has commits%s that %s: %s", where, holder, ui.ShortList(tips(nested.Commits)))
		}
	}
	if f.checkedOut != "" && f.checkedOut != f.branch {
		add(OtherBranch, "it has a different branch checked out: %s", f.checkedOut)
	}
	switch f.landed {
	case landedNo:
		add(NotLanded, "its content has not landed on origin/%s: %s", f.trunk, ui.ShortList(f.missing))
	case landedUnknown:
		add(Unverifiable, "whether its content has landed can't be checked: %s", ui.OneLine(f.landingErr))
	case landedYes, nowhereToLand:
	}
	if unattended {
		if f.prErr != nil {
			add(Unverifiable, "its PR is unknown: %s", ui.OneLine(f.prErr))
		}
		if left := f.loss.Irreplaceable(); len(left) > 0 {
			add(Unrescuable, "a rescue would leave out %s", ui.ShortList(omissions(left)))
		}
		if len(f.loss.Guests) > 0 {
			add(Unrescuable, "it holds a worktree that fr did not make: %s", ui.ShortList(f.loss.Guests))
		}
	}
	return reasons
}

// remedies is the first step for each guard.
var remedies = map[ReasonKind]string{
	RunningCommand: "let the command finish",
	OpenPR:         "merge or close the PR",
	Dirty:          "commit the changes, or discard them",
	Unfinished:     "finish or abort what git has begun",
	Unreferenced:   "put those commits on a branch, or push them",
	OtherBranch:    "switch back to the workspace's branch",
	NotLanded:      "get the work merged; `fr isolation pr` opens a PR",
	Unverifiable:   "mend what kept the check from running",
	Unrescuable:    "move that data out of the worktree",
}

// Refusal is the error for a plan that has reasons.
func (p Plan) Refusal() *refusal.Error {
	code := refusal.NotFinished
	switch p.Reasons[0].Kind {
	case RunningCommand:
		code = refusal.Busy
	case Dirty, Unfinished, Unreferenced:
		code = refusal.UnsavedWork
	default:
	}
	refused := refusal.New(code, "refusing to remove the workspace of %s:", p.Workspace.Record.Branch)
	for _, reason := range p.Reasons {
		refused.Details = append(refused.Details, reason.Detail)
	}
	for _, run := range p.Runs {
		refused.Details = append(refused.Details, "removing it would end "+describeRun(run))
	}
	return refused.Then("%s, then run `%s` again. To remove it as it is, ask the operator for --force: the branch stays, and the rest is rescued",
		remedies[p.Reasons[0].Kind], p.Workspace.CommandLine("down"))
}

func describeRun(run superpowers.Run) string {
	if run.Cursor == "" {
		return "the active run " + run.ID
	}
	return fmt.Sprintf("the active run %s, at step %s", run.ID, run.Cursor)
}

func paths(changes []gitops.Change) []string {
	return each(changes, func(change gitops.Change) string { return change.Path })
}

func tips(list []gitops.Tip) []string {
	return each(list, func(tip gitops.Tip) string { return tip.ID.Short() + " (" + tip.Name + ")" })
}

func omissions(list []rescue.Omission) []string { return each(list, rescue.Omission.String) }

func each[T any](items []T, describe func(T) string) []string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = describe(item)
	}
	return words
}
