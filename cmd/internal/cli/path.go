package cli

import (
	"fmt"

	"fr/cmd/internal/workspace"
)

type pathCmd struct {
	branchArg
	workspaceFlags
}

func (pathCmd) Help() string { return examples("", `cd "$(fr isolation path --branch feat/login)"`) }

func (pathCmd) Run(a *app, w workspace.Workspace) error {
	if err := w.CheckReady(); err != nil {
		return err
	}
	w.SyncGitOrWarn(a.ctx) // the user is about to work there
	_, err := fmt.Fprintln(a.Out, w.Record.Worktree)
	return err
}
