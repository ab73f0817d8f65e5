// Package policy decides which operations a run may perform in a checkout, removes leases (disposable folders for a run's
// output), and audits what the run left behind. The gate's flags and JSON call this the "sandbox policy". It only gives
// answers and enforces nothing.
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
	// Workspace is nil if the checkout is not one of fr's workspaces.
	Workspace *workspace.Workspace
}

// Locate returns the checkout of a branch. If branch is "", it returns the checkout that p was opened in.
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

// locateBranch returns the branch's workspace, or else any other worktree that has the branch checked out.
func locateBranch(ctx context.Context, p *repo.Project, branch string) (Checkout, error) {
	w, lookupErr := workspace.ForBranch(p, branch)
	if lookupErr == nil {
		return ForWorkspace(ctx, w)
	} else if !workspace.IsAbsent(lookupErr) {
		return Checkout{}, lookupErr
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
	return Checkout{}, lookupErr
}

// ForWorkspace returns a workspace's checkout. It refuses a workspace that is not ready.
func ForWorkspace(ctx context.Context, w workspace.Workspace) (Checkout, error) {
	if err := w.CheckReady(); err != nil {
		return Checkout{}, err
	}
	if err := w.SyncGit(ctx); err != nil {
		return Checkout{}, err
	}
	checkout, err := w.Project.Checkout(ctx, w.Record)
	if err == nil && checkout.GitDir == "" {
		err = refusal.New(refusal.NoWorktree, "git no longer knows %s as a worktree", w.Record.Worktree).
			Then("run `%s` to see what is in it", w.CommandLine("down"))
	}
	return Checkout{Project: w.Project, Git: checkout, Workspace: &w}, err
}

// Evidence returns the store of the checkout's evidence and leases.
func (c Checkout) Evidence() evidence.Store {
	if c.Workspace != nil {
		return c.Workspace.Evidence()
	}
	return evidence.OfCheckout(c.Git)
}

// Base returns the base checkout. Its Dir is "" if the repository has none, or if c is the base checkout itself.
func (c Checkout) Base(ctx context.Context) (gitops.Checkout, error) {
	dir, err := c.Project.Base(ctx)
	if err != nil || dir == "" || dir == c.Git.Dir {
		return gitops.Checkout{}, err
	}
	return gitops.Checkout{Dir: dir, GitDir: c.Project.Git.CommonDir}, nil
}

// RunsOnHost reports whether the checkout's commands run outside any container.
func (c Checkout) RunsOnHost() bool {
	return c.Workspace == nil || c.Workspace.Record.Mode().RunsOnHost()
}
