package cli

import (
	"fr/cmd/internal/workspace"
	"fr/runner"
)

type openCmd struct {
	branchArg
	workspaceFlags
	Editor string `placeholder:"PROGRAM" help:"Use this editor's command. The default is code or cursor, whichever is installed."`
	Print  bool   `help:"Print the editor's command, and start nothing."`
}

func (openCmd) Help() string {
	return examples("The editor attaches to the workspace's own container, which is resumed first. In host mode it opens the worktree.",
		"fr open feat/login", "fr open --editor cursor --print")
}

func (c openCmd) Run(a *app, w workspace.Workspace) error {
	if !c.Print {
		return w.OpenInEditor(a.ctx, c.Editor)
	}
	command, err := w.EditorCommand(a.ctx, c.Editor)
	if err != nil {
		return err
	}
	return a.printf("%s", runner.Join(command...))
}
