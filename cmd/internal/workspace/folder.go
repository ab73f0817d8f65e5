package workspace

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/worktree"
	"fr/gitops"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// realAbsPath makes a path absolute and resolves its symbolic links. The path need not exist.
func realAbsPath(path string) (string, error) {
	if !filepath.IsAbs(path) {
		cwd, err := repo.RealDir(".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(cwd, path)
	}
	return safefs.RealPath(path), nil
}

// checkBranchFree refuses a branch that is already checked out somewhere. The exception is a worktree that fr created
// and whose record was lost: its path is returned, so that the new workspace can reuse it.
func (w *Workspace) checkBranchFree(ctx context.Context, request Request, plan branch.Plan) (leftover string, err error) {
	if plan.Kind != branch.Reused {
		return "", nil
	}
	var worktrees []gitops.Worktree
	err = w.Project.Store.WithGitLock(ctx, func() (err error) {
		worktrees, err = w.Project.Git.Worktrees(ctx)
		return err
	})
	for _, listed := range worktrees {
		if listed.Branch != request.Branch {
			continue
		}
		path := safefs.RealPath(listed.Path)
		marker, markerErr := state.ReadMarker(path)
		_, inCache := safefs.Within(w.Project.Home.Worktrees(), path)
		_, recorded := w.Project.Home.Enclosing(path)
		madeByFr := listed.LockReason == string(worktree.WorkspaceLock) || (markerErr == nil && marker.Branch == request.Branch)
		if madeByFr && !recorded && (path == request.Path || (inCache && request.Path == "")) {
			return path, nil
		}
		return "", refusal.New(refusal.BranchInUse, "the branch %s is checked out at %s", request.Branch, path).
			Then("switch that checkout to another branch, or start a new one from it: `%s`",
				runner.Join("fr", "up", "NEW", "--base", request.Branch))
	}
	return "", err
}

// chooseFolder returns an unused folder for a new worktree: the requested path, or else one in fr's home. root is the
// repository's root, and others are the records of its other workspaces.
func (w *Workspace) chooseFolder(ctx context.Context, request Request, root, slug string, others []state.Record) (string, error) {
	p := w.Project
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
	} else if err := w.checkCustomPath(request.Path, root); err != nil {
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

// checkCustomPath refuses a --path inside the repository or another workspace, and one that git can't store.
func (w *Workspace) checkCustomPath(path, root string) error {
	enclosing := []string{root, w.Project.Git.CommonDir}
	if locator, found := w.Project.Home.Enclosing(path); found {
		enclosing = append(enclosing, locator.Worktree)
	}
	for _, dir := range enclosing {
		if _, inside := safefs.Within(dir, path); inside {
			return refusal.New(refusal.BadPath, "%s lies inside %s, where it would not be isolated", path, dir).
				Then("choose a --path outside it, or leave --path out")
		}
	}
	if strings.ContainsAny(path, "\n\r") {
		return refusal.New(refusal.BadPath, "git can't keep a worktree at a path with a line break").Then("choose another --path")
	}
	return nil
}
