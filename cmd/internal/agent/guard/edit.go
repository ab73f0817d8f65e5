package guard

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/ui"
	"fr/gitops"
	"fr/runner"
	"fr/state/safefs"
)

// UnreadableEdit is the verdict on an edit of which fr can't tell the file.
func UnreadableEdit(cause error) Verdict {
	if baseEditsAllowed() {
		return Verdict{}
	}
	return denial("the edit is stopped because its event can't be read: %s. Try it again; if that fails too, tell the operator.", sanitize(cause.Error()))
}

func baseEditsAllowed() bool { return os.Getenv("FR_BASE_OK") == "1" }

// Edit keeps edits out of the base clone of an fr-enabled repository.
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
	switch s := location.Of(g.Home, path); s.Kind {
	case location.Workspace:
		return judgeWorkspaceEdit(ctx, s)
	case location.Unmarked:
		return denial("the workspace at %s has lost its marker. Put it back with `%s`.", s.Outermost().Here.Dir,
			runner.Join("fr", "isolation", "up", "--branch", s.Branch, "--repo", s.Outermost().Here.Dir))
	case location.BaseCheckout, location.Foreign:
		return judgeEditOutsideWorkspace(ctx, s, path)
	default:
		return Verdict{}
	}
}

func judgeWorkspaceEdit(ctx context.Context, s location.Location) Verdict {
	checkout := s.Outermost().Here
	branch, err := checkout.QuickBranch(ctx)
	if mismatch := err == nil && branch != "" && s.Branch != "" && branch != s.Branch; !mismatch {
		return Verdict{}
	}
	return denial("the workspace at %s is for the branch %s, but has %s checked out. Go back with `%s`; another branch needs a workspace of its own.",
		checkout.Dir, sanitize(s.Branch), sanitize(branch), runner.Join("git", "-C", checkout.Dir, "switch", s.Branch))
}

func judgeEditOutsideWorkspace(ctx context.Context, s location.Location, path string) Verdict {
	nearest := slices.IndexFunc(s.Repos, location.RepoOptedIn)
	if nearest < 0 {
		return Verdict{}
	}
	repo := s.Repos[nearest]
	name, _ := safefs.Within(repo.Here.Dir, path)
	allowed, mistake := allowlisted(repo.Here.Dir, name)
	if allowed {
		return Verdict{}
	}
	ignored, err := ignoredIn(ctx, s.Repos[:nearest+1], path)
	if ignored {
		return Verdict{}
	}
	place := "the base clone " + repo.Here.Dir
	if repo.InLinkedWorktree() {
		place = repo.Here.Dir + ", a worktree that is no fr workspace"
	}
	verdict := denial("%s is in %s. Run `fr isolation up --branch BRANCH`, which also finds an existing workspace, and edit the file in the worktree that it prints. "+
		"If it has to be edited here, ask the operator to list it in %s or to start the session with FR_BASE_OK=1.", sanitize(name), place, allowFiles[0])
	for _, problem := range []error{mistake, err} {
		if problem != nil {
			verdict.Reason += " Also tell the operator: " + sanitize(ui.OneLine(problem))
		}
	}
	return verdict
}

// ignoredIn asks each checkout about its own part of a path, since git won't look into a submodule.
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
