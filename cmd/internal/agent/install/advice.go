package install

import (
	"cmp"
	"context"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/runner"
)

// InProject returns the target for a repository's own configuration. p is nil outside any repository.
func InProject(ctx context.Context, h harness.Harness, p *repo.Project) (Scope, error) {
	checkout, err := configuredCheckout(ctx, p)
	if err != nil {
		return Scope{}, err
	} else if checkout == "" {
		return Scope{}, refusal.New(refusal.NoRepository, "--project needs a checkout, and this folder is in none").
			Then("change to the repository, name it with --repo, or use --user")
	}
	if h.UserOnly {
		p.Log.Noticef("%s reads no project settings, so its hooks and skills are the user's, for all repositories", h.Name)
	}
	return Scope{Harness: h, Project: checkout}, nil
}

// configuredCheckout is the checkout that holds a repository's configuration: the base checkout, else the current one, else "".
func configuredCheckout(ctx context.Context, p *repo.Project) (string, error) {
	if p == nil {
		return "", nil
	}
	base, err := p.Base(ctx)
	return cmp.Or(base, p.Git.Here.Dir), err
}

// Advise says what the user must still do after an install for the guards to work. p may be nil.
func (t Scope) Advise(ctx context.Context, notes *ui.Reporter, p *repo.Project, plan Plan, dryRun bool) {
	if plan.KeptStatusLine {
		notes.Noticef("your status line stays; `fr statusline --format ansi` prints rows to add to it")
	}
	if plan.NonStandardJSON != "" {
		notes.Warnf("%s has comments or trailing commas; if the harness takes only plain JSON, it runs no hook until they are gone", plan.NonStandardJSON)
	}
	if _, err := runner.Find("fr"); err != nil {
		notes.Warnf("the hooks call fr by name, and it is not on PATH; until it is, nothing is guarded")
	}
	if t.Project == "" {
		if checkout, _ := configuredCheckout(ctx, p); checkout != "" && !location.OptedIn(checkout) {
			notes.Warnf("this repository is unguarded, as it has not opted in; run `fr init` or `fr agent install %s --project`", t.Harness.Name)
		}
		return
	}
	if !dryRun && len(plan.Changes) > 0 {
		notes.Noticef("commit the repository's new files and push them to its default branch, so that new workspaces have them too")
	}
	if lacksProfile(ctx, t.Project) {
		notes.Warnf("the agent's workspaces need a profile, and this repository has none; run `fr init`")
	}
}

func lacksProfile(ctx context.Context, checkout string) bool {
	if mode, _ := workspace.ModeForNew(nil); !mode.HasContainer() {
		return false
	}
	_, err := profile.Resolve(ctx, profile.InFolder(checkout), profile.InFolder(checkout), "")
	return refusal.Is(err, refusal.NoProfile)
}
