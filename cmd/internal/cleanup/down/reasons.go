package down

import (
	"errors"
	"fmt"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/rescue"
	"fr/cmd/internal/worktree/superpowers"
	"fr/forge"
	"fr/gitops"
)

// ReasonKind is the stable name of a reason to keep a workspace.
type ReasonKind string

// The kinds of reason, in the order in which they are reported.
const (
	RunningCommand ReasonKind = "running_exec"
	OpenPR         ReasonKind = "open_pr"
	Dirty          ReasonKind = "dirty"
	Unfinished     ReasonKind = "unfinished_operation"
	Unreferenced   ReasonKind = "unreferenced_commits"
	OtherBranch    ReasonKind = "other_branch"
	NotLanded      ReasonKind = "not_landed"
	Unverifiable   ReasonKind = "unverifiable"
	// Unrescuable applies only to an unattended removal, where nobody would read the warning about what the rescue left
	// out.
	Unrescuable ReasonKind = "unrescuable"
)

// Reason is one reason to keep a workspace.
type Reason struct {
	Kind   ReasonKind `json:"guard"`
	Detail string     `json:"detail"`
}

// landedState says whether a branch's content is on the default branch.
type landedState int

const (
	landedUnknown landedState = iota
	landedYes
	landedNo
	// landedNoOrigin is for a repository without origin.
	landedNoOrigin
)

// facts is everything that reasonsToKeep depends on.
type facts struct {
	branch  string
	running bool
	// noCheckout means that there is no checkout to examine: the folder is missing or empty, was never finished, or is
	// not fr's to remove.
	noCheckout bool
	// mountErr is set if the folder may be missing only because its disk is not mounted, and so may still hold work.
	mountErr error

	// checkedOut is the branch that the worktree has checked out, or "" for a detached HEAD.
	checkedOut string
	loss       rescue.Loss
	lossErr    error

	pr    *forge.PR
	prErr error

	landed        landedState
	defaultBranch string
	// missing lists the paths whose changes have not landed.
	missing   []string
	landedErr error
}

// reasonsToKeep returns every reason to keep a workspace.
func reasonsToKeep(f facts, unattended bool) []Reason {
	var reasons []Reason
	add := func(kind ReasonKind, format string, args ...any) {
		reasons = append(reasons, Reason{Kind: kind, Detail: fmt.Sprintf(format, args...)})
	}
	if f.running {
		add(RunningCommand, "a command is running in it")
	}
	if f.mountErr != nil {
		add(Unverifiable, "%v", f.mountErr)
	}
	if f.noCheckout {
		return reasons
	}
	if f.pr != nil && f.pr.State == forge.Open {
		add(OpenPR, "its PR is open: %s", f.pr.URL)
	}
	if refused, ok := errors.AsType[*refusal.Error](f.lossErr); ok && refused.Code == refusal.NotCarried {
		add(Unverifiable, "its container has git work that was not carried to the host: %s", strings.Join(refused.Details, "; "))
	} else if f.lossErr != nil {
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
		add(NotLanded, "its content has not landed on origin/%s: %s", f.defaultBranch, ui.ShortList(f.missing))
	case landedUnknown:
		add(Unverifiable, "whether its content has landed can't be checked: %s", ui.OneLine(f.landedErr))
	case landedYes, landedNoOrigin:
	}
	if unattended {
		if f.prErr != nil {
			add(Unverifiable, "its PR is unknown: %s", ui.OneLine(f.prErr))
		}
		if left := f.loss.Irreplaceable(); len(left) > 0 {
			add(Unrescuable, "a rescue would leave out %s", ui.ShortList(omissions(left)))
		}
		if len(f.loss.ForeignWorktrees) > 0 {
			add(Unrescuable, "it holds a worktree that fr did not make: %s", ui.ShortList(f.loss.ForeignWorktrees))
		}
	}
	return reasons
}

// nextSteps says what the user should do about each kind of reason.
var nextSteps = map[ReasonKind]string{
	RunningCommand: "let the command finish",
	OpenPR:         "merge or close the PR",
	Dirty:          "commit the changes, or discard them",
	Unfinished:     "finish or abort that git operation",
	Unreferenced:   "put those commits on a branch, or push them",
	OtherBranch:    "switch back to the workspace's branch",
	NotLanded:      "get the work merged; `fr isolation pr` opens a PR",
	Unverifiable:   "see what `fr isolation status` warns of, and check that origin is reachable and the worktree is mounted",
	Unrescuable:    "move that data out of the worktree",
}

// Refusal returns the error for a plan that has at least one reason. The first reason decides its code and its next
// step.
func (p Plan) Refusal() *refusal.Error {
	code := refusal.NotFinished
	switch p.Reasons[0].Kind {
	case RunningCommand:
		code = refusal.Busy
	case Dirty, Unfinished, Unreferenced:
		code = refusal.UnsavedWork
	default:
	}
	refused := refusal.New(code, "refusing to remove the workspace of %s:", p.Workspace.Record.Branch).Listing(p.ReasonDetails()...)
	for _, run := range p.Runs {
		refused.Details = append(refused.Details, "removing it would end "+describeRun(run))
	}
	return refused.Then("%s, then run `%s` again. "+
		"To remove it as it is, ask the operator for --force: the branch stays, and the rest is rescued",
		nextSteps[p.Reasons[0].Kind], p.Workspace.CommandLine("down"))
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

func paths(changes []gitops.Change) []string {
	return mapSlice(changes, func(change gitops.Change) string { return change.Path })
}

func tips(list []gitops.Tip) []string {
	return mapSlice(list, func(tip gitops.Tip) string { return tip.ID.Short() + " (" + tip.Name + ")" })
}

func omissions(list []rescue.Omission) []string { return mapSlice(list, rescue.Omission.String) }

func mapSlice[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
