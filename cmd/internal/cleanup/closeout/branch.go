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

// fetchBranch fetches the branch and the default branch from origin. defaultBranch is "" for origin's own default.
func fetchBranch(ctx context.Context, p *repo.Project, name, defaultBranch string) (finishedBranch, error) {
	if err := workspace.SyncBranch(ctx, p, name); err != nil {
		return finishedBranch{}, err
	}
	remote, err := p.Remote(ctx)
	if err != nil {
		return finishedBranch{}, err
	} else if remote == nil {
		return finishedBranch{}, refusal.New(refusal.NoOrigin, "%v, so there is nowhere for %s to land", upstream.ErrNoOrigin, name).
			Then("add one with `git remote add origin URL`")
	}
	answer, err := remote.Ask(ctx, name, cmp.Or(defaultBranch, name))
	if err != nil {
		return finishedBranch{}, unfetchable("origin", err)
	}
	b := finishedBranch{
		name: name, local: remote.Fetched.Local[name],
		defaultBranch: upstream.DefaultBranch{Name: cmp.Or(defaultBranch, answer.Default)},
	}
	if b.defaultBranch.Name == "" {
		return b, refusal.New(refusal.NoBranch, "origin has no default branch").Then("set one on the server")
	} else if answer.Tips[b.defaultBranch.Name] == "" {
		return b, refusal.New(refusal.NoBranch, "origin has no branch %s", b.defaultBranch.Name).Then("check --default-branch")
	}
	if b.defaultBranch.Tip, err = fetchTip(ctx, remote, answer, b.defaultBranch.Name); err != nil {
		return b, err
	}
	if answer.Tips[name] != "" {
		b.remote, err = fetchTip(ctx, remote, answer, name)
	} else if b.local == "" {
		b.remote, b.remoteDeleted = remote.Fetched.Origin[name], true
	}
	if err == nil && b.local == "" && b.remote == "" {
		return b, refusal.New(refusal.NoBranch, "there is no branch %s, here or on origin", name).
			Then("check the name against `git branch --all`")
	}
	return b, err
}

func fetchTip(ctx context.Context, remote *branch.Remote, answer branch.Answer, name string) (gitops.OID, error) {
	tip, err := remote.Update(ctx, answer, name)
	if err != nil {
		return "", unfetchable("origin/"+name, err)
	}
	return tip, nil
}

func unfetchable(what string, err error) error {
	return refusal.New(refusal.Unfetchable, "%s could not be fetched", what).Because(err).
		Then("check the network, origin's URL and your login with `git fetch origin`, then run the command again")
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
