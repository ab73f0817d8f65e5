package cli

import (
	"cmp"
	"fmt"

	"fr/cmd/internal/cleanup/gc"
	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
)

// upFlags is embedded by every command that brings a workspace up.
type upFlags struct {
	Branch  *string          `placeholder:"BRANCH" complete:"branches" help:"The branch, which is created if it doesn't exist."`
	PR      workspace.PRName `name:"pr" placeholder:"N" help:"Check out the PR with this number or URL. The branch is then optional."`
	Profile string           `placeholder:"NAME" complete:"profiles" help:"The devcontainer profile. The default is the repository's."`
	Base    string           `placeholder:"REF" complete:"branches" help:"Start a new branch here instead of at the default branch."`
	NoFetch bool             `help:"Use what was last fetched, and don't contact a remote."`
	Path    string           `placeholder:"DIR" help:"Put the worktree here instead of under ~/.cache/fr/worktrees."`
	Cluster string           `placeholder:"NAME" complete:"clusters" help:"Make the container a pod on this cluster of your settings."`
	Cold    bool             `help:"Run the create commands, even if the profile has a template for a warm start."`
	Yes     bool             `help:"Approve what fr refused for want of approval. For the operator only."`
	repoFlag
}

func (f upFlags) request(a *app, caller session.Session) (workspace.Request, error) {
	request := workspace.Request{
		Request: branch.Request{Branch: valueOf(f.Branch), Base: f.Base, NoFetch: f.NoFetch},
		PR:      f.PR, Profile: f.Profile, Path: f.Path, Cluster: f.Cluster, Session: caller, Yes: f.Yes,
	}
	if f.Cold {
		request.Warmth = container.Cold
	}
	if f.Branch != nil && *f.Branch == "" {
		return request, branch.CheckName(a.ctx, "")
	}
	return request, nil
}

type upCmd struct {
	branchArg
	upFlags
	PrintPath bool `help:"Print only the worktree's path."`
	sessionFlag
	Harness string `placeholder:"NAME" help:"The harness that the session runs in."`
	formatFlags
}

func (upCmd) Help() string {
	return examples("It creates the branch if neither this repository nor origin has it. Running it again is safe, and recreates "+
		"whatever is missing. With --pr, it also moves a workspace that has no work of its own to the PR's newest commit.",
		"fr up feat/login", "fr up --pr 42",
		`cd "$(fr up fix/crash --base HEAD --print-path)"`,
		"FR_ISOLATION_TARGET=worktree fr up docs")
}

func (c upCmd) Run(a *app) error {
	switch {
	case c.PrintPath && c.wantsJSON():
		return refusal.New(refusal.Usage, "--print-path can't be used with JSON output").Then("use --jq .worktree")
	case c.Branch == nil && c.PR.Number == 0:
		return refusal.New(refusal.Usage, "up needs a branch").Then("name one, as in `fr up feat/login`")
	}
	caller, err := c.session()
	if err != nil {
		return err
	} else if caller.ID != "" {
		caller.Harness = cmp.Or(c.Harness, caller.Harness)
	}
	request, err := c.request(a, caller)
	if err != nil {
		return err
	}
	p, err := c.open(a)
	if err != nil {
		return err
	}
	w, err := workspace.Up(a.ctx, p, request)
	if err != nil {
		return err
	}
	defer gc.StartAfter(a.ctx, w)
	if c.wantsJSON() {
		result, err := w.UpResult(a.ctx)
		if err != nil {
			return err
		}
		return render(a, c.formatFlags, result, nil)
	} else if c.PrintPath {
		_, err := fmt.Fprintln(a.Out, w.Record.Worktree)
		return err
	}
	return a.printf("isolation up: worktree=%s profile=%s branch=%s", w.Record.Worktree, w.Record.Profile, w.Record.Branch)
}

type markExternalCmd struct{ repoFlag }

func (markExternalCmd) Help() string {
	return examples("Run it when you set up a CI job or a pod. `up` then switches branches in place, and `exec` runs commands "+
		"directly.",
		"fr isolation mark-external && fr up ci/fix")
}

func (markExternalCmd) Run(a *app, p *repo.Project) error {
	dir, err := workspace.MarkExternal(a.ctx, p)
	if err != nil {
		return err
	}
	return a.printf("isolation mark-external: %s", dir)
}
