package cli

type isolationCmd struct {
	Up      upCmd      `cmd:"" help:"Create a branch's workspace, or bring it back up."`
	Exec    execCmd    `cmd:"" help:"Run a command in a workspace."`
	Shell   shellCmd   `cmd:"" help:"Open a shell in a workspace."`
	Open    openCmd    `cmd:"" help:"Open a workspace in VS Code or Cursor."`
	Path    pathCmd    `cmd:"" help:"Print the folder of a workspace."`
	Status  statusCmd  `cmd:"" help:"Show workspaces."`
	Diff    diffCmd    `cmd:"" help:"Show a workspace's whole change."`
	Sync    syncCmd    `cmd:"" help:"Rebase a workspace onto its base."`
	Logs    logsCmd    `cmd:"" help:"Print the output of a job or a service."`
	Kill    killCmd    `cmd:"" help:"End a job."`
	Attach  attachCmd  `cmd:"" help:"Bind an agent's session to a workspace."`
	Detach  detachCmd  `cmd:"" help:"Unbind an agent's session."`
	Restart restartCmd `cmd:"" help:"Restart a container, keeping what is installed in it."`
	Stop    stopCmd    `cmd:"" help:"Stop a container until the next exec, or end the commands on the host."`
	Rebuild rebuildCmd `cmd:"" help:"Recreate a container from its profile."`
	Push    pushCmd    `cmd:"" help:"Push a workspace's branch from the host."`
	PR      prCmd      `cmd:"" name:"pr" help:"Push a workspace's branch and open its PR."`
	Down    downCmd    `cmd:"" help:"Remove a workspace whose work is done."`
	GC      gcCmd      `cmd:"" name:"gc" help:"Remove merged workspaces and leftovers."`
	Rescue  rescueCmd  `cmd:"" help:"List and restore what was saved from removed workspaces."`

	VerifyMerge  verifyMergeCmd  `cmd:"" help:"Check that a branch is fully merged and not reverted."`
	MarkExternal markExternalCmd `cmd:"" help:"Declare that the surrounding container isolates this checkout."`
}

func (isolationCmd) Help() string {
	return examples("Most of these also have a short form, such as `fr up BRANCH`, which does the same.",
		"fr isolation up --branch feat/login", "fr isolation exec -- make test", "fr isolation down")
}
