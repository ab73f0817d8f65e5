package scaffold

import (
	"context"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/gitops"
	"fr/state"
)

// target is the checkout that gets the profile.
type target struct {
	gitops.Checkout
	// head is "" before the first commit.
	head gitops.OID
	// confined means that a container can write the checkout.
	confined bool
}

func findTarget(ctx context.Context, p *repo.Project) (t target, err error) {
	if t.Checkout = p.Git.Here; t.Dir == "" {
		return t, refusal.New(refusal.BadLayout, "%s is not in a checkout, so there is nowhere to write a profile", p.Dir).
			Then("change to a checkout of the repository")
	}
	record, isWorkspace, err := workspaceHere(p)
	if err != nil {
		return t, err
	}
	if t.confined = isWorkspace && record.Mode().HasContainer(); t.confined {
		if t.Checkout, err = p.Checkout(ctx, record); err != nil {
			return t, err
		}
	}
	t.head, err = t.Head(ctx)
	return t, err
}

func workspaceHere(p *repo.Project) (state.Record, bool, error) {
	if locator, found := p.Home.Enclosing(p.Dir); found {
		record, err := p.Store.Find(locator.Branch)
		return record, true, err
	}
	listing, err := p.Store.List()
	for _, record := range listing.Records {
		if record.Worktree == p.Git.Here.Dir {
			return record, true, nil
		}
	}
	return state.Record{}, false, err
}

// files lists the tracked files, and the others that git does not ignore.
func (t target) files(ctx context.Context) ([]string, error) {
	listing, err := t.List(ctx)
	var names []string
	for _, entry := range listing.Index {
		names = append(names, entry.Path)
	}
	return append(names, listing.Untracked...), err
}

// committed is the checkout's files as of its last commit.
func (t target) committed(p *repo.Project) profile.Source {
	if t.head == "" {
		return profile.Source{}
	}
	return profile.InCommit(p.Git, t.head)
}
