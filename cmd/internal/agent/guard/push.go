package guard

import (
	"context"
	"time"

	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/forge"
	"fr/gitops"
	"fr/state"
)

// pushTimeout is how long an agent is kept waiting for the forge.
const pushTimeout = 8 * time.Second

// Push stops a push to a branch whose PR is merged or closed. Whatever is unknown passes.
func (g Guard) Push(ctx context.Context, command string) Verdict {
	ctx, cancel := context.WithTimeout(ctx, pushTimeout)
	defer cancel()
	for _, push := range g.pushes(ctx, command) {
		verdict, err := g.judgePush(ctx, push)
		if err != nil {
			g.Log.Warnf("allowing the push without knowing whether its PR has ended: %s", ui.OneLine(err))
		} else if verdict.Action != Pass {
			return verdict
		}
	}
	return Verdict{}
}

// push is a `git push` in a guarded checkout.
type push struct {
	gitCall
	repo *gitops.Repo
	// before are the calls, earlier in the same command, that may leave another branch checked out.
	before []gitCall
}

func (g Guard) pushes(ctx context.Context, command string) (found []push) {
	calls, _ := g.Calls(ctx, command) // what did parse is judged
	earlier := map[string][]gitCall{}
	for _, call := range g.withNestedCalls(ctx, calls, "git") {
		git, ok := parseGit(call)
		if !ok || !inList(git.subcommand, "push switch checkout branch") || call.DirUncertain || ctx.Err() != nil {
			continue
		}
		repo := g.repoToCheck(ctx, call)
		if repo == nil {
			continue
		}
		if top := repo.Here.Dir; git.subcommand == "push" {
			found = append(found, push{gitCall: git, repo: repo, before: earlier[top]})
		} else {
			earlier[top] = append(earlier[top], git)
		}
	}
	return found
}

// repoToCheck returns nil where pushes are not fr's business.
func (g Guard) repoToCheck(ctx context.Context, call shell.Call) *gitops.Repo {
	s := g.locate(call.Dir)
	if s.Kind == location.OutsideGit {
		return nil
	}
	repo := s.Repos[0]
	if s.IsWorkspace() {
		if repo != s.Outermost() { // a container may have written a nested repository's settings
			return nil
		}
		return repo
	}
	if sentinel, _ := session.Armed(ctx, g.Home, g.Session); sentinel != nil || location.RepoOptedIn(repo) {
		return repo
	}
	return nil
}

func (g Guard) judgePush(ctx context.Context, push push) (Verdict, error) {
	branches, err := push.branches(ctx)
	if err != nil || len(branches) == 0 {
		return Verdict{}, err
	}
	p := g.ProjectAt(push.repo.CommonDir)
	view := upstream.Of(ctx, p, branches...)
	for _, branch := range branches {
		record, err := p.Store.Find(branch)
		if err != nil {
			record = state.Record{Branch: branch}
		}
		pr, err := view.PR(ctx, record)
		if err != nil {
			return Verdict{}, err
		} else if pr != nil && pr.State != forge.Open {
			ended := workspace.EndedPR(branch, *pr)
			return denial("%s. Instead, %s.", sanitize(ended.Message), ended.Next), nil
		}
	}
	return Verdict{}, nil
}
