package workspace

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

func absolute(path string) (string, error) {
	if !filepath.IsAbs(path) {
		cwd, err := repo.RealDir(".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(cwd, path)
	}
	return safefs.RealPath(path), nil
}

// claimBranch refuses a branch that is checked out somewhere. The exception is a
// worktree that fr made and whose record is gone, which it returns.
func (w *Workspace) claimBranch(ctx context.Context, request Request, plan branch.Plan) (leftover string, err error) {
	if plan.Kind != branch.Reused {
		return "", nil
	}
	lock, err := w.Project.Store.LockGit(ctx)
	if err != nil {
		return "", err
	}
	worktrees, err := w.Project.Git.Worktrees(ctx)
	lock.Release()
	for _, worktree := range worktrees {
		if worktree.Branch != request.Branch {
			continue
		}
		path := safefs.RealPath(worktree.Path)
		marker, markerErr := state.ReadMarker(path)
		_, inCache := safefs.Within(w.Project.Home.Worktrees(), path)
		_, recorded := w.Project.Home.Enclosing(path)
		madeByFr := worktree.LockReason == lockReason || (markerErr == nil && marker.Branch == request.Branch)
		if madeByFr && !recorded && (path == request.Path || (inCache && request.Path == "")) {
			return path, nil
		}
		return "", refusal.New(refusal.BranchInUse, "the branch %s is checked out at %s", request.Branch, path).
			Then("switch that checkout to another branch, or start a new one from it: `%s`",
				runner.Join("fr", "isolation", "up", "--branch", "NEW", "--base", request.Branch))
	}
	return "", err
}

// place chooses the folder of a new worktree.
func (w *Workspace) place(ctx context.Context, request Request, slug string, others []state.Record) (string, error) {
	p := w.Project
	root, err := p.Root(ctx)
	if err != nil {
		return "", err
	}
	registered, err := p.Git.LinkedWorktrees()
	if err != nil {
		return "", err
	}
	candidates := []string{request.Path}
	if request.Path == "" {
		folder, err := p.Home.WorktreeFolder(ctx, repo.Name(root), p.Git.CommonDir, others)
		if err != nil {
			return "", err
		}
		candidates = []string{filepath.Join(folder, slug), filepath.Join(folder, state.HashedSlug(request.Branch))}
	} else if err := w.checkOutside(request.Path, root); err != nil {
		return "", err
	}
	for _, path := range candidates {
		vacant, err := safefs.IsVacant(path)
		if err != nil {
			return "", err
		}
		_, known := registered[path]
		if vacant && !known && !slices.ContainsFunc(others, func(r state.Record) bool { return strings.EqualFold(r.Worktree, path) }) {
			return path, nil
		}
	}
	return "", refusal.New(refusal.BadPath, "%s is in use already", candidates[0]).Then("give --path a folder that is missing or empty")
}

func (w *Workspace) checkOutside(path, root string) error {
	enclosing := []string{root, w.Project.Git.CommonDir}
	if locator, found := w.Project.Home.Enclosing(path); found {
		enclosing = append(enclosing, locator.Worktree)
	}
	for _, dir := range enclosing {
		if _, inside := safefs.Within(dir, path); inside {
			return refusal.New(refusal.BadPath, "%s lies inside %s, where it would not be isolated", path, dir).Then("choose a --path outside it, or leave --path out")
		}
	}
	if strings.ContainsAny(path, "\n\r") {
		return refusal.New(refusal.BadPath, "git can't keep a worktree at a path with a line break").Then("choose another --path")
	}
	return nil
}
