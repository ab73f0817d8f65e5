package guard

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/gitops"
	"fr/runner"
	"fr/state/safefs"
)

// UnreadableEdit is the verdict on an edit whose event does not tell fr which file it changes.
func UnreadableEdit(cause error) Verdict {
	if baseEditsAllowed() {
		return Verdict{}
	}
	return denial("the edit is denied because its hook event can't be read: %s. Try it again; if that fails too, tell the operator.",
		sanitize(cause.Error()))
}

func baseEditsAllowed() bool { return os.Getenv("FR_BASE_OK") == "1" }

// Edit judges an edit of the files at paths. In a repository that has opted in, or that the session has a workspace of, it
// denies edits outside a workspace.
func (g Guard) Edit(ctx context.Context, paths []string) Verdict {
	if baseEditsAllowed() {
		return Verdict{}
	}
	for _, path := range paths {
		if verdict := g.judgePath(ctx, safefs.Destination(g.Dir, safefs.ExpandHome(path))); verdict.Action != Pass {
			return verdict
		}
	}
	return Verdict{}
}

func (g Guard) judgePath(ctx context.Context, path string) Verdict {
	switch loc := location.Of(g.Home, path); loc.Kind {
	case location.Workspace:
		return g.judgeWorkspaceEdit(ctx, loc)
	case location.Unmarked:
		return denial("the workspace at %s has lost its marker. Restore it with `%s`.", loc.Outermost().Here.Dir,
			runner.Join("fr", "up", loc.Branch, "--repo", loc.Outermost().Here.Dir))
	case location.BaseCheckout, location.Foreign:
		return g.judgeEditOutsideWorkspace(ctx, loc, path)
	default:
		return Verdict{}
	}
}

// judgeWorkspaceEdit denies an edit in a workspace whose checked-out branch is not the one it was made for.
func (g Guard) judgeWorkspaceEdit(ctx context.Context, loc location.Location) Verdict {
	checkout := loc.Outermost().Here
	branch, err := checkout.QuickBranch(ctx)
	if err != nil || branch == "" || loc.Branch == "" || branch == loc.Branch {
		return Verdict{}
	}
	workspace.FollowRenames(ctx, g.ProjectAt(loc.Outermost().CommonDir))
	if location.Of(g.Home, checkout.Dir).Branch == branch {
		return Verdict{}
	}
	return denial("the workspace at %s is for the branch %s, but has %s checked out. "+
		"Go back with `%s`; another branch needs a workspace of its own.",
		checkout.Dir, sanitize(loc.Branch), sanitize(branch), runner.Join("git", "-C", checkout.Dir, "switch", loc.Branch))
}

// isSessionsOwn reports whether the session works in a workspace of a repository, which need not have opted in.
func (g Guard) isSessionsOwn(ctx context.Context, repo *gitops.Repo) bool {
	if launch := session.CurrentLaunch(); launch.Worktree != "" {
		locator, _ := g.Home.Enclosing(launch.Worktree)
		return locator.GitCommonDir == repo.CommonDir
	}
	sentinel, _ := session.Armed(ctx, g.Home, g.Session) // the Bash guard reports a damaged one
	return sentinel != nil && len(sentinel.Workspaces) > 0 && sentinel.RepoRoot == repo.Here.Dir
}

// judgeEditOutsideWorkspace denies an edit in a guarded checkout, unless the file is allowlisted or ignored.
func (g Guard) judgeEditOutsideWorkspace(ctx context.Context, loc location.Location, path string) Verdict {
	nearest := slices.IndexFunc(loc.Repos, func(repo *gitops.Repo) bool { return location.RepoOptedIn(repo) || g.isSessionsOwn(ctx, repo) })
	if nearest < 0 {
		return Verdict{}
	}
	repo := loc.Repos[nearest]
	name, _ := safefs.Within(repo.Here.Dir, path)
	allowed, allowlistErr := allowlisted(repo.Here.Dir, name)
	if allowed {
		return Verdict{}
	}
	ignored, err := ignoredIn(ctx, loc.Repos[:nearest+1], path)
	if ignored {
		return Verdict{}
	}
	place := "the base checkout " + repo.Here.Dir
	if repo.InLinkedWorktree() {
		place = repo.Here.Dir + ", a worktree that is not an fr workspace"
	}
	next := "Run `fr up BRANCH`, which also finds an existing workspace, and edit the file in the worktree that it prints."
	if launch := session.CurrentLaunch(); launch.Worktree != "" && g.isSessionsOwn(ctx, repo) {
		next = "Edit " + sanitize(filepath.Join(launch.Worktree, name)) + " instead."
	}
	verdict := denial("%s is in %s. %s If it has to be edited here, ask the operator to list it in %s or to start the session with "+
		"FR_BASE_OK=1.", sanitize(name), place, next, allowFiles[0])
	for _, problem := range []error{allowlistErr, err} {
		if problem != nil {
			verdict.Reason += " Also tell the operator: " + sanitize(ui.OneLine(problem))
		}
	}
	return verdict
}

// ignoredIn reports whether any of the nested checkouts, innermost first, ignores a path. git does not look into a
// submodule, so each outer checkout is asked about the folder of the one inside it.
func ignoredIn(ctx context.Context, repos []*gitops.Repo, path string) (bool, error) {
	for _, repo := range repos {
		name, err := filepath.Rel(repo.Here.Dir, path)
		if err != nil {
			return false, err
		}
		if ignored, err := repo.Here.IgnoredAmong(ctx, []string{name}); len(ignored) > 0 || err != nil {
			return err == nil, err
		}
		path = repo.Here.Dir
	}
	return false, nil
}
