// Package policy says what a run in a checkout may touch, lends it folders for
// its artifacts, and audits what it left behind.
package policy

import (
	"context"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/worktree/evidence"
	"fr/gitops"
)

// Site is the checkout that a run works in.
type Site struct {
	Project  *repo.Project
	Checkout gitops.Checkout
	// Workspace is nil for a checkout that fr did not bring up.
	Workspace *workspace.Workspace
}

// Locate returns the checkout of a branch, or without one the checkout that p was opened in.
func Locate(ctx context.Context, p *repo.Project, branch string) (Site, error) {
	if branch != "" {
		return locateBranch(ctx, p, branch)
	}
	here := p.Git.Here
	if here.Dir == "" {
		return Site{}, refusal.New(refusal.NoRepository, "%s is not in a checkout", p.Dir).
			Then("run the command in the folder that holds the files, or name a branch with --branch")
	}
	if locator, found := p.Home.Enclosing(here.Dir); found && locator.Worktree == here.Dir {
		return locateBranch(ctx, p, locator.Branch)
	}
	listing, err := p.Store.List()
	if err != nil {
		return Site{}, err
	}
	for _, record := range listing.Records {
		if record.Worktree == here.Dir {
			return In(ctx, workspace.Workspace{Project: p, Record: record})
		}
	}
	return Site{Project: p, Checkout: here}, nil
}

func locateBranch(ctx context.Context, p *repo.Project, branch string) (Site, error) {
	w, absent := workspace.Named(p, branch)
	if absent == nil {
		return In(ctx, w)
	} else if !workspace.IsAbsent(absent) {
		return Site{}, absent
	}
	worktrees, err := p.Git.Worktrees(ctx)
	if err != nil {
		return Site{}, err
	}
	for _, worktree := range worktrees {
		if worktree.Branch == branch {
			there, err := p.Open(ctx, worktree.Path)
			if err != nil {
				return Site{}, err
			}
			return Locate(ctx, there, "")
		}
	}
	return Site{}, absent
}

// In returns a workspace's site.
func In(ctx context.Context, w workspace.Workspace) (Site, error) {
	if err := w.Whole(); err != nil {
		return Site{}, err
	}
	checkout, err := w.Project.Checkout(ctx, w.Record)
	if err == nil && checkout.GitDir == "" {
		err = refusal.New(refusal.NoWorktree, "git no longer knows %s as a worktree", w.Record.Worktree).
			Then("run `%s` to see what is in it", w.Command("down"))
	}
	return Site{Project: w.Project, Checkout: checkout, Workspace: &w}, err
}

// Evidence is where the site's evidence and leases are kept.
func (s Site) Evidence() evidence.Store {
	if s.Workspace != nil {
		return s.Workspace.Evidence()
	}
	return evidence.OfCheckout(s.Checkout)
}

// Base returns the base checkout. Its Dir is "" when there is none, or it is the site itself.
func (s Site) Base(ctx context.Context) (gitops.Checkout, error) {
	dir, err := s.Project.Base(ctx)
	if err != nil || dir == "" || dir == s.Checkout.Dir {
		return gitops.Checkout{}, err
	}
	return gitops.Checkout{Dir: dir, GitDir: s.Project.Git.CommonDir}, nil
}

// RunsOnHost reports whether the site's commands run outside any container.
func (s Site) RunsOnHost() bool { return s.Workspace == nil || s.Workspace.Record.Mode().RunsOnHost() }
