package cli

import (
	"cmp"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
)

// requiredSession is like session, but refuses when there is no session.
func (f sessionFlag) requiredSession() (session.Session, error) {
	s, err := f.session()
	if err == nil && s.ID == "" {
		return s, refusal.New(refusal.Usage, "no session is named").Then("give its id with --session")
	}
	return s, err
}

type attachCmd struct {
	sessionFlag
	Harness string `placeholder:"NAME" help:"The harness that the session runs in."`
	workspaceFlags
}

func (attachCmd) Help() string {
	return examples("A session is bound to one workspace at a time. `status` and the status line show the binding; it gives the "+
		"session no extra permissions.",
		"fr isolation attach --session 4f2a --branch feat/login --harness codex")
}

func (c attachCmd) Run(a *app) error {
	s, err := c.requiredSession()
	if err != nil {
		return err
	}
	s.Harness = cmp.Or(c.Harness, s.Harness)
	p, err := c.open(a)
	if err != nil {
		return err
	}
	w, err := workspace.Select(p, string(c.Branch), s.ID)
	if err != nil {
		return err
	}
	if _, err := session.Bind(a.ctx, p.Home, p.Git.CommonDir, w.Record.Branch, s); err != nil {
		return err
	}
	w.SyncGitOrWarn(a.ctx)
	return a.printf("isolation attach: session=%s branch=%s", s.ID, w.Record.Branch)
}

type detachCmd struct {
	sessionFlag
	Branch branchName `placeholder:"BRANCH" complete:"workspaces" help:"Detach the session only if it is bound to this workspace."`
	repoFlag
}

func (detachCmd) Help() string {
	return examples("It works from any folder, and succeeds even if the session is not bound to a workspace.",
		"fr isolation detach --session 4f2a")
}

func (c detachCmd) Run(a *app) error {
	s, err := c.requiredSession()
	if err != nil {
		return err
	}
	operator, p, err := c.openIfAny(a)
	if err != nil {
		return err
	}
	detached, err := workspace.Detach(a.ctx, operator, p, s.ID, string(c.Branch))
	if err != nil || len(detached) == 0 {
		return err
	}
	return a.printf("isolation detach: session=%s branch=%s", s.ID, strings.Join(detached, ","))
}
