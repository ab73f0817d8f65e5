// Package closeout finishes a branch after its merge. Verify checks the merge, Archive moves the branch's records into
// the archive, and Pickup prints the commands that do all of that.
//
// In this package, a branch's "records" are the plans and specifications that it added under docs/superpowers/. They
// are unrelated to a workspace's record.
package closeout

import (
	"cmp"
	"context"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/workspace"
	"fr/gitops"
)

// finishedBranch is the branch being closed out, as it is in this repository and on origin.
type finishedBranch struct {
	name          string
	defaultBranch upstream.DefaultBranch
	// local and remote are the branch's tips here and on origin. One of them is "" if the branch does not exist there.
	local, remote gitops.OID
	// remoteDeleted means that origin has deleted the branch, so remote is its tip as last fetched.
	remoteDeleted bool
}

// fetchBranch fetches the branch from origin, and the default branch from the upstream. defaultBranch is "" for the upstream's own
// default.
func fetchBranch(ctx context.Context, p *repo.Project, name, defaultBranch string) (finishedBranch, error) {
	if err := workspace.SyncBranch(ctx, p, name); err != nil {
		return finishedBranch{}, err
	}
	landing, err := p.UpstreamRemote(ctx)
	if err != nil {
		return finishedBranch{}, err
	} else if landing == nil {
		return finishedBranch{}, refusal.New(refusal.NoOrigin, "%v, so there is nowhere for %s to land", upstream.ErrNoOrigin, name).
			Then("add one with `git remote add origin URL`")
	}
	where := landing.Origin.Name()
	b := finishedBranch{name: name, local: landing.Fetched.Local[name]}
	b.defaultBranch.Remote = where
	answer, err := landing.Ask(ctx, name, cmp.Or(defaultBranch, name))
	if err != nil {
		return b, unfetchable(where, where, err)
	}
	b.defaultBranch.Name = cmp.Or(defaultBranch, answer.Default)
	if b.defaultBranch.Name == "" {
		return b, refusal.New(refusal.NoBranch, "%s has no default branch", where).Then("set one on the server")
	} else if answer.Tips[b.defaultBranch.Name] == "" {
		return b, refusal.New(refusal.NoBranch, "%s has no branch %s", where, b.defaultBranch.Name).Then("check --default-branch")
	}
	if b.defaultBranch.Tip, err = fetchTip(ctx, *landing, answer, b.defaultBranch.Name); err != nil {
		return b, err
	}
	origin := *landing
	if !landing.Origin.IsOrigin() {
		if origin.Origin, err = p.Origin(ctx); err != nil {
			return b, err
		}
		if answer, err = origin.Ask(ctx, name); err != nil {
			return b, unfetchable(gitops.OriginName, gitops.OriginName, err)
		}
	}
	if answer.Tips[name] != "" {
		b.remote, err = fetchTip(ctx, origin, answer, name)
	} else if b.local == "" {
		b.remote, b.remoteDeleted = origin.Fetched.Origin[name], true
	}
	if err == nil && b.local == "" && b.remote == "" {
		return b, refusal.New(refusal.NoBranch, "there is no branch %s, here or on origin", name).
			Then("check the name against `git branch --all`")
	}
	return b, err
}

func fetchTip(ctx context.Context, remote branch.Remote, answer branch.Answer, name string) (gitops.OID, error) {
	tip, err := remote.Update(ctx, answer, name)
	if err != nil {
		return "", unfetchable(remote.Origin.Branch(name).String(), remote.Origin.Name(), err)
	}
	return tip, nil
}

func unfetchable(what, remote string, err error) error {
	return refusal.New(refusal.Unfetchable, "%s could not be fetched", what).Because(err).
		Then("check the network, %s's URL and your login with `git fetch %[1]s`, then run the command again", remote)
}

// branchCopy is the local branch, or origin's copy of it.
type branchCopy struct {
	// label is the name to show. local is the branch's name for the local copy, and "" for origin's.
	label, local string
	tip          gitops.OID
}

// copies returns the local copy and origin's, where they exist. It leaves out origin's if both are at the same commit.
func (b finishedBranch) copies() (copies []branchCopy) {
	if b.local != "" {
		copies = append(copies, branchCopy{label: b.name, local: b.name, tip: b.local})
	}
	if b.remote != "" && b.remote != b.local {
		label := "origin/" + b.name
		if b.remoteDeleted {
			label += " (as last fetched)"
		}
		copies = append(copies, branchCopy{label: label, tip: b.remote})
	}
	return copies
}
