package recovery

import (
	"context"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
	"fr/gitops"
	"fr/state/safefs"
)

// openSource is like Operator.Open, but inside a recovery's worktree it takes the repository from the record, because
// the recovery's command may have rewritten the .git file.
func (m Manager) openSource(ctx context.Context, dir string) (*repo.Project, error) {
	dir, err := repo.RealDir(dir)
	if err != nil {
		return nil, err
	}
	outer, inside := Enclosing(m.Home, dir)
	if !inside {
		return m.Open(ctx, dir)
	}
	p := m.ProjectAt(outer.GitCommonDir)
	linked, err := p.Git.LinkedWorktrees()
	if checkout, registered := linked[outer.Worktree]; registered {
		p.Dir, p.Git.Here = dir, checkout
	}
	return p, err
}

// sourceCheckout returns the source's checkout, hardened if a container can write it.
func (r *recovery) sourceCheckout(ctx context.Context) (gitops.Checkout, error) {
	checkout := gitops.Checkout{Dir: r.Source, GitDir: r.SourceGitDir}
	for _, dir := range []string{checkout.Dir, checkout.GitDir} {
		if present, err := safefs.Exists(dir); err != nil {
			return checkout, err
		} else if !present {
			return checkout, refusal.New(refusal.NoWorktree, "the checkout %s, from which recovery %s was made, is gone", r.Source, r.ID).
				Then("run `fr recovery keep %s` to put the result on a branch", r.ID)
		}
	}
	locator, inWorkspace := r.Home.Enclosing(r.Source)
	if inWorkspace {
		if err := workspace.SyncBranch(ctx, r.Project, locator.Branch); err != nil {
			return checkout, err
		}
	}
	if outer, inRecovery := Enclosing(r.Home, r.Source); inWorkspace || (inRecovery && outer.Profile != "") {
		return r.Git.Harden(ctx, checkout)
	}
	return checkout, nil
}
