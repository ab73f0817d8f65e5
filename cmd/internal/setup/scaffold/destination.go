package scaffold

import (
	"context"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/gitops"
	"fr/state"
)

// destination is the checkout that gets the profile.
type destination struct {
	gitops.Checkout
	// head is "" before the first commit.
	head gitops.OID
	// hardened means that a container can write to the checkout, so git on the host distrusts its settings.
	hardened bool
}

func findDestination(ctx context.Context, p *repo.Project) (dest destination, err error) {
	dest.Checkout = p.Git.Here
	if dest.Dir == "" {
		return dest, refusal.New(refusal.BadLayout, "%s is not in a checkout, so there is nowhere to write a profile", p.Dir).
			Then("change to a checkout of the repository")
	}
	record, isWorkspace, err := currentWorkspace(p)
	if err != nil {
		return dest, err
	}
	dest.hardened = isWorkspace && record.Mode().HasContainer()
	if dest.hardened {
		if dest.Checkout, err = p.Checkout(ctx, record); err != nil {
			return dest, err
		}
	}
	dest.head, err = dest.Head(ctx)
	return dest, err
}

// currentWorkspace returns the record of the workspace in which the project was opened, and whether there is one.
func currentWorkspace(p *repo.Project) (state.Record, bool, error) {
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

// files lists the tracked files, and the untracked files that git does not ignore.
func (dest destination) files(ctx context.Context) ([]string, error) {
	listing, err := dest.List(ctx)
	var names []string
	for _, entry := range listing.Index {
		names = append(names, entry.Path)
	}
	return append(names, listing.Untracked...), err
}

// committed returns the checkout's files as of its last commit. The source is empty before the first commit.
func (dest destination) committed(p *repo.Project) profile.Source {
	if dest.head == "" {
		return profile.Source{}
	}
	return profile.InCommit(p.Git, dest.head)
}
