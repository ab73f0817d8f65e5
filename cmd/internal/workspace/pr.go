package workspace

import (
	"context"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/upstream"
	"fr/forge"
)

// OpenPR pushes the branch and returns its open PR, creating one if there is none. It sets request.Branch and
// request.Base itself.
func (w Workspace) OpenPR(ctx context.Context, request forge.Request, options PushOptions) (forge.PR, error) {
	p := w.Project
	if strings.TrimSpace(request.Title) == "" {
		return forge.PR{}, refusal.New(refusal.Usage, "a PR needs a title").Then("give one with --title")
	}
	server, err := p.Forge(ctx)
	if err != nil {
		return forge.PR{}, err
	} else if server == nil {
		return forge.PR{}, refusal.New(refusal.NoForge, "origin is not on a forge that fr knows, so it has no PRs").
			Then("log in to its server with gh, glab or tea; or only push, with `%s`", w.CommandLine("push"))
	}
	if err := w.SyncGit(ctx); err != nil {
		return forge.PR{}, err
	}
	lookup := upstream.OfRecords(ctx, p, w.Record)
	pr, err := lookup.PR(ctx, w.Record)
	if err != nil {
		return forge.PR{}, refusal.New(refusal.ToolFailed, "can't tell whether %s has a PR already", w.Record.Branch).
			Because(err).Then("run `fr doctor` to check the forge login")
	}
	if err := w.push(ctx, pr, options); err != nil {
		return forge.PR{}, err
	}
	if pr != nil {
		p.Log.Noticef("%s has an open PR already", w.Record.Branch)
		return *pr, nil
	}
	defaultBranch, err := lookup.DefaultBranch()
	if err != nil {
		return forge.PR{}, err
	}
	request.Branch, request.Base = w.Record.Branch, defaultBranch.Name
	return server.Create(ctx, request)
}
