package install

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/runner"
)

// InProject returns the scope of a repository's own configuration. p is nil outside any repository.
func InProject(ctx context.Context, h harness.Harness, p *repo.Project) (Scope, error) {
	checkout, err := configuredCheckout(ctx, p)
	if err != nil {
		return Scope{}, err
	} else if checkout == "" {
		return Scope{}, refusal.New(refusal.NoRepository, "--project needs a checkout, and this folder is not in one").
			Then("change to the repository, name it with --repo, or use --user")
	}
	if h.UserOnly {
		p.Log.Noticef("%s reads no project settings, so fr uses your user settings, which apply to all repositories", h.Name)
	}
	return Scope{Harness: h, Project: checkout, Home: p.Home}, nil
}

// configuredCheckout is the checkout that holds a repository's configuration: the base checkout, else the current one, else "".
func configuredCheckout(ctx context.Context, p *repo.Project) (string, error) {
	if p == nil {
		return "", nil
	}
	base, err := p.Base(ctx)
	return cmp.Or(base, p.Git.Here.Dir), err
}

// Prepare makes what the installed settings refer to, besides their own files. p may be nil.
func (sc Scope) Prepare(p *repo.Project, plan Plan) error {
	if plan.Routes && sc.Harness.Routing.Variable != "" && sc.Project != "" {
		name, _ := filepath.Rel(sc.Project, sc.machineFile()) // it is inside
		if err := p.Git.Exclude("/" + name); err != nil {
			return err
		}
	}
	return os.MkdirAll(sc.Home.Worktrees(), 0o777) // a harness drops a folder that is missing at its start
}

// Advise prints what the user must still do after an install for the guards to work. p may be nil.
func (sc Scope) Advise(ctx context.Context, log *ui.Reporter, p *repo.Project, plan Plan, dryRun bool) {
	if plan.KeptStatusLine {
		log.Noticef("your status line stays; to add fr's rows to it, call `fr statusline --format ansi` from it")
	}
	if plan.NonStandardJSON != "" {
		log.Warnf("%s has comments or trailing commas; if the harness reads only standard JSON, no hook runs until you remove them",
			plan.NonStandardJSON)
	}
	if _, err := runner.Find("fr"); err != nil {
		log.Warnf("fr is not on PATH, so the hooks can't run and nothing is guarded; add fr's folder to PATH")
	}
	name, addFolder := sc.Harness.Name, "--add-dir"
	if name == harness.Gemini.Name {
		log.Noticef("%s runs no hook in a folder that you have not trusted; it asks when you start it there", name)
		addFolder = "--include-directories"
	}
	if plan.LacksWorktrees || name == harness.Copilot.Name || name == harness.Gemini.Name {
		log.Noticef("%s may not use the workspaces' files; start it with `fr run %[1]s BRANCH`, or with `%s %s`",
			name, addFolder, sc.worktrees())
	}
	if sc.Harness.Name == harness.Codex.Name {
		sc.adviseOnCodex(log, plan)
	}
	if sc.Project == "" {
		if checkout, _ := configuredCheckout(ctx, p); checkout != "" && !location.OptedIn(checkout) {
			log.Warnf("this repository is unguarded, as it has not opted in; run `fr init` or `fr agent install %s --project`",
				sc.Harness.Name)
		}
		return
	}
	if user := (Scope{Harness: sc.Harness}); plan.Routes && sc.Harness.Routing.Variable == "" && user.Installed() && !user.Routes() {
		log.Warnf("your own install does not route, and will deny routed commands in a session that starts in the base checkout; "+
			"run `fr agent install %s --route` too", sc.Harness.Name)
	}
	if !dryRun && len(plan.Changes) > 0 {
		log.Noticef("commit the repository's new files and push them to its default branch, so that new workspaces have them too")
	}
	if lacksProfile(ctx, sc.Project) {
		log.Warnf("the agent's workspaces need a profile, and this repository has none; run `fr init`")
	}
}

func (sc Scope) adviseOnCodex(log *ui.Reporter, plan Plan) {
	if len(plan.Changes) > 0 {
		log.Warnf("codex skips these hooks, and says nothing, until you trust them: start `codex`, and choose to trust them when it asks")
	}
	if mode, _ := workspace.ModeForNew(nil); !mode.HasContainer() {
		log.Warnf("your workspaces have no container, so codex can run any command outside its sandbox, unasked, with `fr exec`; "+
			"to prevent that, take exec out of %s", sc.rulesPath())
	} else {
		log.Noticef("`fr exec` can write the worktree, even if you start codex with `--sandbox read-only`")
	}
}

func lacksProfile(ctx context.Context, checkout string) bool {
	if mode, _ := workspace.ModeForNew(nil); !mode.HasContainer() {
		return false
	}
	_, err := profile.Resolve(ctx, profile.InFolder(checkout), profile.InFolder(checkout), "")
	return refusal.Is(err, refusal.NoProfile)
}
