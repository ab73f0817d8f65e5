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

// Checkout is the checkout that a run works in.
type Checkout struct {
	Project *repo.Project
	Git     gitops.Checkout
	// Workspace is nil for a checkout that fr did not bring up.
	Workspace *workspace.Workspace
}

// Locate returns the checkout of a branch, or without one the checkout that p was opened in.
func Locate(ctx context.Context, p *repo.Project, branch string) (Checkout, error) {
	if branch != "" {
		return locateBranch(ctx, p, branch)
	}
	here := p.Git.Here
	if here.Dir == "" {
		return Checkout{}, refusal.New(refusal.NoRepository, "%s is not in a checkout", p.Dir).
			Then("run the command in the folder that holds the files, or name a branch with --branch")
	}
	if locator, found := p.Home.Enclosing(here.Dir); found && locator.Worktree == here.Dir {
		return locateBranch(ctx, p, locator.Branch)
	}
	listing, err := p.Store.List()
	if err != nil {
		return Checkout{}, err
	}
	for _, record := range listing.Records {
		if record.Worktree == here.Dir {
			return ForWorkspace(ctx, workspace.Workspace{Project: p, Record: record})
		}
	}
	return Checkout{Project: p, Git: here}, nil
}

func locateBranch(ctx context.Context, p *repo.Project, branch string) (Checkout, error) {
	w, absent := workspace.ForBranch(p, branch)
	if absent == nil {
		return ForWorkspace(ctx, w)
	} else if !workspace.IsAbsent(absent) {
		return Checkout{}, absent
	}
	worktrees, err := p.Git.Worktrees(ctx)
	if err != nil {
		return Checkout{}, err
	}
	for _, worktree := range worktrees {
		if worktree.Branch == branch {
			there, err := p.Open(ctx, worktree.Path)
			if err != nil {
				return Checkout{}, err
			}
			return Locate(ctx, there, "")
		}
	}
	return Checkout{}, absent
}

// ForWorkspace returns a workspace's site.
func ForWorkspace(ctx context.Context, w workspace.Workspace) (Checkout, error) {
	if err := w.CheckReady(); err != nil {
		return Checkout{}, err
	}
	checkout, err := w.Project.Checkout(ctx, w.Record)
	if err == nil && checkout.GitDir == "" {
		err = refusal.New(refusal.NoWorktree, "git no longer knows %s as a worktree", w.Record.Worktree).
			Then("run `%s` to see what is in it", w.CommandLine("down"))
	}
	return Checkout{Project: w.Project, Git: checkout, Workspace: &w}, err
}

// Evidence is where the site's evidence and leases are kept.
func (s Checkout) Evidence() evidence.Store {
	if s.Workspace != nil {
		return s.Workspace.Evidence()
	}
	return evidence.OfCheckout(s.Git)
}

// Base returns the base checkout. Its Dir is "" when there is none, or it is the site itself.
func (s Checkout) Base(ctx context.Context) (gitops.Checkout, error) {
	dir, err := s.Project.Base(ctx)
	if err != nil || dir == "" || dir == s.Git.Dir {
		return gitops.Checkout{}, err
	}
	return gitops.Checkout{Dir: dir, GitDir: s.Project.Git.CommonDir}, nil
}

// RunsOnHost reports whether the site's commands run outside any container.
func (s Checkout) RunsOnHost() bool {
	return s.Workspace == nil || s.Workspace.Record.Mode().RunsOnHost()
}
