package cli

import "fmt"

type pathCmd struct{ workspaceFlags }

func (pathCmd) Help() string { return examples("", `cd "$(fr isolation path --branch feat/login)"`) }

func (c pathCmd) Run(a *app) error {
	w, err := c.find(a)
	if err == nil {
		err = w.CheckReady()
	}
	if err == nil {
		_, err = fmt.Fprintln(a.Out, w.Record.Worktree)
	}
	return err
}
