package cli

import (
	"fr/cmd/internal/workspace"
)

// pushFlags is embedded by every command that pushes.
type pushFlags struct {
	Sign           bool `help:"First sign the branch's unpublished commits, on the host. That changes their ids."`
	ForceWithLease bool `help:"Overwrite origin's branch after a rebase, unless it has commits that the local one has never had."`
}

func (f pushFlags) options() workspace.PushOptions {
	return workspace.PushOptions{Sign: f.Sign, ForceWithLease: f.ForceWithLease}
}

type pushCmd struct {
	branchArg
	workspaceFlags
	pushFlags
}

func (pushCmd) Help() string {
	return examples("It sets the branch's upstream. It refuses in the middle of a rebase or merge, and when the PR is merged or closed.",
		"fr push feat/login",
		"fr push --force-with-lease",
		"fr push --sign")
}

func (c pushCmd) Run(a *app, w workspace.Workspace) error {
	if err := w.Push(a.ctx, c.options()); err != nil {
		return err
	}
	return a.printf("isolation push: %s pushed to origin", w.Record.Branch)
}
