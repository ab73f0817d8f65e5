package cli

import (
	"fmt"

	"fr/cmd/internal/workspace"
)

type pathCmd struct {
	branchArg
	workspaceFlags
}

func (pathCmd) Help() string { return examples("", `cd "$(fr path feat/login)"`) }

func (pathCmd) Run(a *app, w workspace.Workspace) error {
	dir, err := w.Enter(a.ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(a.Out, dir)
	return err
}
