package cli

import (
	"fr/cmd/internal/workspace"
)

type signFlag struct {
	Sign bool `help:"First sign the branch's unpublished commits, on the host. That changes their ids."`
}

type pushCmd struct {
	branchArg
	workspaceFlags
	signFlag
}

func (pushCmd) Help() string {
	return examples("It sets the branch's upstream, and refuses when the branch's PR is merged or closed.",
		"fr isolation push --branch feat/login",
		"fr isolation push --sign")
}

func (c pushCmd) Run(a *app, w workspace.Workspace) error {
	if err := w.Push(a.ctx, workspace.PushOptions{Sign: c.Sign}); err != nil {
		return err
	}
	return a.printf("isolation push: %s pushed to origin", w.Record.Branch)
}
