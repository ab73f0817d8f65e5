// Package closeout finishes a branch after its merge: it verifies the merge,
// archives the branch's records, and says which commands do all that.
package closeout

import (
	"cmp"
	"context"
	"fmt"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/repo/upstream"
	"fr/gitops"
)

// branch is a line of work as this repository and origin have it.
type finishedBranch struct {
	name  string
	trunk upstream.DefaultBranch
	// local and remote are "" where there is no such branch, but never both.
	local, remote gitops.OID
	// remoteDeleted means that remote is only the last-fetched copy of a branch that origin has dropped.
	remoteDeleted bool
}

// fetchBranch asks origin, once, about the branch and the trunk. trunk is "" for origin's default.
func fetchBranch(ctx context.Context, p *repo.Project, name, trunk string) (finishedBranch, error) {
	remote, err := p.Remote(ctx)
	if err != nil {
		return finishedBranch{}, err
	} else if remote == nil {
		return finishedBranch{}, refusal.New(refusal.NoOrigin, "%v, so there is nowhere for %s to land", upstream.ErrNoOrigin, name).
			Then("add one with `git remote add origin URL`")
	}
	answer, err := remote.Ask(ctx, name, cmp.Or(trunk, name))
	if err != nil {
		return finishedBranch{}, unfetchable("origin", err)
	}
	b := finishedBranch{name: name, local: remote.Fetched.Local[name], trunk: upstream.DefaultBranch{Name: cmp.Or(trunk, answer.Default)}}
	if b.trunk.Name == "" {
		return b, refusal.New(refusal.NoBranch, "origin has no default branch").Then("set one on the server")
	} else if answer.Tips[b.trunk.Name] == "" {
		return b, refusal.New(refusal.NoBranch, "origin has no branch %s", b.trunk.Name).Then("check --default-branch")
	}
	if b.trunk.Tip, err = update(ctx, remote, answer, b.trunk.Name); err != nil {
		return b, err
	}
	if answer.Tips[name] != "" {
		b.remote, err = update(ctx, remote, answer, name)
	} else if b.local == "" {
		b.remote, b.remoteDeleted = remote.Fetched.Origin[name], true
	}
	if err == nil && b.local == "" && b.remote == "" {
		return b, refusal.New(refusal.NoBranch, "there is no branch %s, here or on origin", name).Then("check the name against `git branch --all`")
	}
	return b, err
}

func update(ctx context.Context, remote *branch.Remote, answer branch.Answer, name string) (gitops.OID, error) {
	tip, err := remote.Update(ctx, answer, name)
	if err != nil {
		return "", unfetchable("origin/"+name, err)
	}
	return tip, nil
}

func unfetchable(what string, err error) error {
	return refusal.New(refusal.Unfetchable, "%s could not be fetched", what).Because(err).Then("mend the fetch, then run the command again")
}

// head is one copy of a branch.
type head struct {
	// label is the name to show, and local the branch's if this is the local copy.
	label, local string
	tip          gitops.OID
}

// heads lists the copies of the branch that differ.
func (b finishedBranch) heads() []head {
	var heads []head
	if b.local != "" {
		heads = append(heads, head{label: b.name, local: b.name, tip: b.local})
	}
	if b.remote != "" && b.remote != b.local {
		label := "origin/" + b.name
		if b.remoteDeleted {
			label = fmt.Sprintf("%s (as last fetched)", label)
		}
		heads = append(heads, head{label: label, tip: b.remote})
	}
	return heads
}
