package down

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree"
	"fr/cmd/internal/worktree/rescue"
	"fr/cmd/internal/worktree/running"
	"fr/forge"
	"fr/gitops"
)

// ReasonKind is the stable name of a reason to keep a workspace.
type ReasonKind string

// The kinds of reason, in the order in which they are reported. Each worktree.ObstacleKind is one too, and comes first.
const (
	RunningCommand ReasonKind = "running_exec"
	RunningAgent   ReasonKind = "running_agent"
	OpenPR         ReasonKind = "open_pr"
	Dirty          ReasonKind = "dirty"
	Unfinished     ReasonKind = "unfinished_operation"
	Unreferenced   ReasonKind = "unreferenced_commits"
	OtherBranch    ReasonKind = "other_branch"
	NotLanded      ReasonKind = "not_landed"
	Unverifiable   ReasonKind = "unverifiable"
	// Unrescuable is for what a rescue can't keep. In an unattended removal it is also for what a rescue would keep only briefly or in
	// part, since nobody would read the notice.
	Unrescuable ReasonKind = "unrescuable"
)

// Reason is one reason to keep a workspace.
type Reason struct {
	Kind   ReasonKind `json:"guard"`
	Detail string     `json:"detail"`
	// cure is set for an obstacle, which Force does not overcome.
	cure string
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
	branch    string
	obstacles []worktree.Obstacle
	// held means that a command holds the workspace. commands may have more, and says what they are.
	held        bool
	commands    []running.Command
	commandsErr error
	// agents names the harnesses that `fr run` is running there.
	agents []string
	// noCheckout means that there is no checkout to examine: the folder is missing or empty, was never finished, or is
	// not fr's to remove.
	noCheckout bool
	// mountErr is set if the folder may be missing only because its disk is not mounted, and so may still hold work.
	mountErr error

	// checkedOut is the branch that the worktree has checked out, or "" for a detached HEAD.
	checkedOut string
	loss       rescue.Loss
	lossErr    error
	// mayBecomeReadable means that the containers' files have not yet been handed to the operator.
	mayBecomeReadable bool
	// wouldLoseLarge means that a rescue can't keep the files that are too large to copy.
	wouldLoseLarge bool

	pr    *forge.PR
	prErr error
	// onlyPR means that the workspace was made to check out a PR, and has no commits of its own.
	onlyPR bool

	landed landedState
	// defaultBranch is like origin/main.
	defaultBranch string
	// missing lists the paths whose changes have not landed.
	missing   []string
	landedErr error
}

// obstacleReasons returns the reasons that even a forced removal has.
func obstacleReasons(f facts) []Reason {
	return mapSlice(slices.Concat(f.obstacles, f.loss.Obstacles), func(o worktree.Obstacle) Reason {
		return Reason{Kind: ReasonKind(o.Kind), Detail: o.Detail, cure: o.Cure}
	})
}

// reasonsToKeep returns every other reason to keep a workspace.
func reasonsToKeep(f facts, unattended bool) []Reason {
	var reasons []Reason
	add := func(kind ReasonKind, format string, args ...any) {
		reasons = append(reasons, Reason{Kind: kind, Detail: fmt.Sprintf(format, args...)})
	}
	for _, name := range f.agents {
		add(RunningAgent, "%s is running in it", name)
	}
	for _, command := range f.commands {
		add(RunningCommand, "a command is running in it: %s", command)
	}
	if f.held && len(f.commands)+len(f.agents) == 0 {
		add(RunningCommand, "a command is running in it")
	}
	if f.commandsErr != nil {
		add(Unverifiable, "fr can't %s", ui.OneLine(f.commandsErr))
	}
	if f.mountErr != nil {
		add(Unverifiable, "%v", f.mountErr)
	}
	if f.noCheckout {
		return reasons
	}
	if f.pr != nil && f.pr.State == forge.Open && (!f.onlyPR || unattended) {
		add(OpenPR, "its PR is open: %s", f.pr.URL)
	}
	if refused, ok := errors.AsType[*refusal.Error](f.lossErr); ok && refused.Code == refusal.NotCarried {
		add(Unverifiable, "its container has git work that was not carried to the host: %s", strings.Join(refused.Details, "; "))
	} else if f.lossErr != nil {
		add(Unverifiable, "its worktree could not be checked: %s", ui.OneLine(f.lossErr))
	}
	reasons = append(reasons, unsavedWork(f.loss)...)
	if f.checkedOut != "" && f.checkedOut != f.branch {
		add(OtherBranch, "it has a different branch checked out: %s", f.checkedOut)
	}
	switch {
	case f.onlyPR && !unattended: // the forge keeps those commits
	case f.landed == landedNo:
		add(NotLanded, "its content has not landed on %s: %s", f.defaultBranch, ui.ShortList(f.missing))
	case f.landed == landedUnknown:
		add(Unverifiable, "whether its content has landed can't be checked: %s", ui.OneLine(f.landedErr))
	}
	if unreadable := f.loss.Omitted(rescue.Unreadable); len(unreadable) > 0 && (unattended || !f.mayBecomeReadable) {
		add(Unrescuable, "a rescue would leave out %s", ui.ShortList(omissions(unreadable)))
	}
	if large := f.loss.Omitted(rescue.TooLarge); len(large) > 0 && (unattended || f.wouldLoseLarge) {
		add(Unrescuable, "a rescue would leave out %s", ui.ShortList(omissions(large)))
	}
	if unattended {
		if f.prErr != nil {
			add(Unverifiable, "its PR is unknown: %s", ui.OneLine(f.prErr))
		}
		if len(f.loss.ForeignWorktrees) > 0 {
			add(Unrescuable, "it holds a worktree that fr did not make: %s", ui.ShortList(f.loss.ForeignWorktrees))
		}
	}
	return reasons
}

// unsavedWork returns a reason for each kind of work in each of a worktree's repositories.
func unsavedWork(loss rescue.Loss) (reasons []Reason) {
	add := func(kind ReasonKind, format string, args ...any) {
		reasons = append(reasons, Reason{Kind: kind, Detail: fmt.Sprintf(format, args...)})
	}
	for _, nested := range append([]rescue.Nested{{Work: loss.Work}}, loss.Nested...) {
		where, holder := " in "+nested.Path, "no remote has"
		if nested.Path == "" {
			where, holder = "", "no branch holds"
		} else if nested.Path == rescue.ReplacedGit && nested.Unsaved() {
			kind := map[bool]ReasonKind{true: Dirty, false: Unreferenced}[nested.Dirty()]
			work := slices.Concat(tips(nested.Commits), mapSlice(paths(nested.Changes), path.Base))
			add(kind, "a new repository has replaced its .git file, and has work of its own: %s", ui.ShortList(work))
			continue
		}
		if nested.Dirty() {
			add(Dirty, "it has uncommitted changes%s: %s", where, ui.ShortList(paths(nested.Changes)))
		}
		if nested.Operation != gitops.NoOperation {
			add(Unfinished, "a %s is under way%s", nested.Operation, where)
		}
		if len(nested.Commits) > 0 {
			add(Unreferenced, "it has commits%s that %s: %s", where, holder, ui.ShortList(tips(nested.Commits)))
		}
	}
	return reasons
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
