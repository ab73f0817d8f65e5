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

// Push denies a push to a branch whose PR is merged or closed. If it can't find that out, it allows the push.
func (g Guard) Push(ctx context.Context, command string) Verdict {
	calls, _ := g.Calls(ctx, command) // judge the part that could be parsed
	return g.Pushes(ctx, calls)
}

// Pushes is Push for the calls of a command line.
func (g Guard) Pushes(ctx context.Context, calls []shell.Call) Verdict {
	ctx, cancel := context.WithTimeout(ctx, pushTimeout)
	defer cancel()
	for _, push := range g.pushes(ctx, calls) {
		verdict, err := g.judgePush(ctx, push)
		if err != nil {
			g.Log.Warnf("allowing the push without knowing whether its PR has ended: %s", ui.OneLine(err))
		} else if verdict.Action != Pass {
			return verdict
		}
	}
	return Verdict{}
}

// push is a `git push` that the guard checks.
type push struct {
	gitCall
	repo *gitops.Repo
	// before are the earlier calls in the same command line that may have changed the current branch.
	before []gitCall
}

// pushes lists the pushes in a command line that the guard checks.
func (g Guard) pushes(ctx context.Context, calls []shell.Call) (found []push) {
	earlier := map[string][]gitCall{}
	for _, call := range g.withNestedCalls(ctx, calls, "git") {
		git, ok := parseGit(call)
		if !ok || !shell.InList(git.subcommand, "push switch checkout branch") || call.DirUncertain || ctx.Err() != nil {
			continue
		}
		repo := g.repoToCheck(ctx, call)
		if repo == nil {
			continue
		}
		if git.subcommand == "push" {
			found = append(found, push{gitCall: git, repo: repo, before: earlier[repo.Here.Dir]})
		} else {
			earlier[repo.Here.Dir] = append(earlier[repo.Here.Dir], git)
		}
	}
	return found
}

// repoToCheck returns the repository in which a git call runs, or nil if its pushes are not checked. They are checked in a
// workspace, in a repository that has opted in, and in any repository if the session has a sentinel.
func (g Guard) repoToCheck(ctx context.Context, call shell.Call) *gitops.Repo {
	loc := g.locate(call.Dir)
	if loc.Kind == location.OutsideGit {
		return nil
	}
	repo := loc.Repos[0]
	if loc.IsWorkspace() {
		if repo != loc.Outermost() { // don't run git in a nested repository, whose settings a container may have written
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
	origin := upstream.Of(ctx, p, branches...)
	for _, branch := range branches {
		record, err := p.Store.Find(branch)
		if err != nil {
			record = state.Record{Branch: branch}
		}
		pr, err := origin.PR(ctx, record)
		if err != nil {
			return Verdict{}, err
		} else if pr != nil && pr.State != forge.Open {
			ended := workspace.EndedPR(branch, *pr)
			return denial("%s. Instead, %s.", sanitize(ended.Message), ended.Next), nil
		}
	}
	return Verdict{}, nil
}
