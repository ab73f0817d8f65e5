// Package review tells what each workspace needs from its user, and shows a workspace's whole change. It only looks: it fetches nothing,
// takes none of git's locks, and writes nothing to the repository.
//
// A workspace's change is everything since it left its base, including uncommitted and untracked files. To compare or merge that, the
// package makes a tree of it in a gitops.Trial. The results are remembered, so only a workspace that has changed is read again.
package review

import (
	"slices"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace/session"
	"fr/forge"
	"fr/gitops"
)

// Need is something about a workspace that waits for its user.
type Need string

// The needs.
const (
	AgentWaiting     Need = "agent_waiting"
	UndoUnfinished   Need = "undo_unfinished"
	Rebasing         Need = "rebasing"
	SetupFailed      Need = "setup_failed"
	Conflict         Need = "conflict"
	Overlap          Need = "overlap"
	CIFailed         Need = "ci_failed"
	ChangesRequested Need = "changes_requested"
	StaleProfile     Need = "stale_profile"
	Unpushed         Need = "unpushed"
	Merged           Need = "merged"
)

// allNeeds is in the order in which a user would deal with them.
var allNeeds = []Need{
	AgentWaiting, UndoUnfinished, Rebasing, SetupFailed, Conflict, Overlap, CIFailed, ChangesRequested, StaleProfile, Unpushed, Merged,
}

// Unknown names the needs that a workspace may or may not have, and says why they could not be checked.
type Unknown struct {
	Needs  []Need `json:"needs"`
	Reason string `json:"reason"`
}

// has reports whether the row's details show a need.
func (r Row) has(need Need) bool {
	switch need {
	case AgentWaiting:
		return slices.ContainsFunc(r.Agents, func(agent session.Agent) bool { return agent.State == session.Waiting })
	case UndoUnfinished:
		return r.undoUnfinished
	case Rebasing:
		return r.Operation == gitops.Rebase
	case SetupFailed:
		return r.Setup != nil
	case Conflict:
		return len(r.Conflicts) > 0
	case Overlap:
		return len(r.Overlaps) > 0
	case CIFailed:
		return r.PR != nil && r.PR.Checks == forge.ChecksFailed
	case ChangesRequested:
		return r.PR != nil && r.PR.Review == forge.ChangesRequested
	case StaleProfile:
		return r.staleProfile
	case Unpushed:
		return r.Unpushed != nil && *r.Unpushed > 0
	case Merged:
		return r.merged
	}
	return false
}

func (r Row) needs() []Need {
	return slices.DeleteFunc(slices.Clone(allNeeds), func(need Need) bool { return !r.has(need) })
}

// doubt records that some needs could not be checked, if err is not nil.
func (r *Row) doubt(err error, needs ...Need) {
	if err == nil {
		return
	}
	reason := ui.OneLine(err)
	i := slices.IndexFunc(r.Unknown, func(u Unknown) bool { return u.Reason == reason })
	if i < 0 {
		i, r.Unknown = len(r.Unknown), append(r.Unknown, Unknown{Reason: reason})
	}
	needs = slices.Concat(needs, r.Unknown[i].Needs)
	r.Unknown[i].Needs = slices.DeleteFunc(slices.Clone(allNeeds), func(need Need) bool { return !slices.Contains(needs, need) })
}
