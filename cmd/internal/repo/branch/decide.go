// Package branch decides which commit a workspace's branch starts from.
package branch

import (
	"cmp"
	"fmt"

	"fr/cmd/internal/refusal"
	"fr/gitops"
	"fr/runner"
)

// Kind is where a workspace's branch comes from.
type Kind string

// The kinds of branch.
const (
	Reused  Kind = "reused"  // the local branch already exists
	Tracked Kind = "tracked" // it is created to track origin's branch of the same name
	Fresh   Kind = "fresh"   // it is created for new work
	Copied  Kind = "copied"  // it is created as a copy of a PR whose branch is not on origin
)

// Plan says where a workspace's branch starts.
type Plan struct {
	Kind   Kind
	Commit gitops.OID
	// From names the commit in messages, such as "origin/main".
	From     string
	Warnings []string
	// remote and ref are what a Copied branch tracks.
	remote, ref string
}

// contact is the outcome of asking a remote.
type contact int

const (
	noOrigin contact = iota
	notAsked
	unreachable
	answered
)

// remoteBranch is what is known of one of a remote's branches.
type remoteBranch struct {
	remote, name string
	// contact says whether the remote answered, and askErr why it is unreachable.
	contact contact
	askErr  error
	// exists is the remote's answer or, if there was none, whether there is a remote-tracking branch.
	exists bool
	// tip is the branch's newest commit that has been fetched, or "".
	tip gitops.OID
	// fetchErr is set if tip is out of date because a fetch failed.
	fetchErr error
}

// facts is everything that the decision depends on.
type facts struct {
	branch string
	local  gitops.OID
	// ahead and behind compare local with sameName.tip.
	ahead, behind int

	// base is the --base flag, and baseCommit is the commit that it names.
	base       string
	baseCommit gitops.OID
	head       gitops.OID

	// sameName is origin's branch of the same name, and defaultBranch is the upstream's default branch.
	sameName, defaultBranch remoteBranch
	// blockedBy is a branch on origin beside which this one can't exist, or "". pruned are those of that kind that origin has deleted.
	blockedBy string
	pruned    []gitops.RemoteBranch
}

func decide(f facts) (Plan, error) {
	switch {
	case f.local != "":
		return f.reuse(), nil
	case f.base != "":
		return f.fromBase()
	case f.sameName.exists:
		return f.fromRemote(Tracked, f.sameName)
	case f.defaultBranch.exists:
		return f.fromRemote(Fresh, f.defaultBranch)
	}
	return f.fromHead()
}

func (f facts) reuse() Plan {
	plan := Plan{Kind: Reused, Commit: f.local, From: "the local branch"}
	if f.base != "" {
		plan.warnf("--base had no effect: the branch %s exists, and is used as it is", f.branch)
	}
	if f.sameName.contact == unreachable {
		plan.warnf("origin is unreachable, so %s was compared only with what was last fetched", f.branch)
	} else if f.sameName.fetchErr != nil {
		plan.warnf("origin/%s has moved and could not be fetched, so the local branch may be behind it", f.branch)
	}
	switch {
	case f.behind > 0 && f.ahead > 0:
		plan.warnf("%s has diverged from origin/%[1]s (%d ahead, %d behind); it is used as it is, not rebased", f.branch, f.ahead, f.behind)
	case f.behind > 0:
		plan.warnf("%s is behind origin/%[1]s by %d; it is used as it is, not updated", f.branch, f.behind)
	}
	return plan
}

func (f facts) fromBase() (Plan, error) {
	if f.sameName.exists {
		return Plan{}, refusal.New(refusal.BranchOnOrigin,
			"origin/%s exists, and --base would start a different branch with the same name", f.branch).
			Then("leave out --base to continue that branch, or choose another name")
	}
	if f.baseCommit == "" {
		return Plan{}, refusal.New(refusal.BadBase, "--base %s names no commit here, and --base fetches nothing", runner.Quote(f.base)).
			Then("check the name, or run `git fetch %s` first", cmp.Or(f.defaultBranch.remote, gitops.OriginName))
	}
	plan := Plan{Kind: Fresh, Commit: f.baseCommit, From: f.base}
	if f.sameName.contact == unreachable {
		plan.warnf("origin is unreachable, so it may have a branch %s already", f.branch)
	}
	return plan, nil
}

func (f facts) fromRemote(kind Kind, from remoteBranch) (Plan, error) {
	plan := Plan{Kind: kind, Commit: from.tip, From: from.remote + "/" + from.name}
	if from.tip == "" {
		return Plan{}, refusal.New(refusal.Unfetchable,
			"%s exists but could not be fetched, and there is no earlier copy of it here", plan.From).
			Because(from.fetchErr).
			Then("run `git fetch %s` to check the connection and your credentials, then run the command again", from.remote)
	}
	if from.contact == unreachable {
		plan.warnf("%s is unreachable; starting from %s as last fetched", from.remote, plan.From)
	} else if from.fetchErr != nil {
		plan.warnf("%s could not be fetched; starting from it as last fetched", plan.From)
	}
	if from.remote != f.sameName.remote && f.sameName.contact == unreachable {
		plan.warnf("origin is unreachable, so it may have a branch %s already", f.branch)
	}
	return plan, nil
}

func (f facts) fromHead() (Plan, error) {
	if f.head == "" {
		return Plan{}, refusal.New(refusal.BadBase, "there is no commit to start %s from", f.branch).Then("make a first commit")
	}
	remote := f.defaultBranch.remote
	reason := map[contact]string{
		noOrigin:    "there is no remote named origin",
		notAsked:    "no default branch of " + remote + " has been fetched",
		unreachable: remote + " is unreachable and its default branch was never fetched",
		answered:    remote + " has no default branch",
	}[f.defaultBranch.contact]
	plan := Plan{Kind: Fresh, Commit: f.head, From: "HEAD"}
	plan.warnf("%s; starting from the local HEAD", reason)
	return plan, nil
}

func (p *Plan) warnf(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}
