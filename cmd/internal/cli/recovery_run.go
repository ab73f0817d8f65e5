package cli

import (
	"cmp"

	"fr/cmd/internal/recovery"
	"fr/cmd/internal/refusal"
)

type recoveryRunCmd struct {
	Isolation   *recovery.Isolation `enum:"auto,worktree,off" placeholder:"MODE" help:"auto, worktree or off. auto, the default, isolates from the level balanced up."`
	Autonomy    recovery.Level      `placeholder:"LEVEL" help:"ask, conservative, balanced, auto-accept or yolo. The default is FR_AUTONOMY, else your settings, else balanced."`
	Interactive bool                `help:"You attend the command: isolate it only if --isolation says so."`
	Continue    bool                `short:"c" help:"Go on in this checkout's newest open recovery."`
	ID          *string             `name:"id" placeholder:"ID" complete:"recoveries" help:"Go on in this recovery."`
	Profile     *string             `placeholder:"NAME" complete:"profiles" help:"Run in this devcontainer."`
	Yes         bool                `help:"Approve a profile that reaches the host in new ways."`
	repoFlag
	Command []string `arg:"" optional:"" passthrough:"partial" help:"The command and its arguments, after --."`
}

func (recoveryRunCmd) Help() string {
	return examples("The command runs in a copy of your files, uncommitted work included. It gets fr's streams and signals, and fr exits with its code.",
		"fr recovery run -- npx prettier --write .",
		"fr recovery run -c -- make test",
		"fr recovery run --profile dev -- ./codemod.sh",
		"fr recovery run --interactive --isolation worktree -- claude")
}

func (c recoveryRunCmd) Run(a *app) error {
	args, err := commandArgs(c.Command)
	if err != nil {
		return err
	}
	request := recovery.Request{
		Dir: cmp.Or(c.Repo, "."), Command: args, Resume: c.Continue || c.ID != nil, ID: valueOf(c.ID), Profile: valueOf(c.Profile), Yes: c.Yes,
		Stdin: a.In, Stdout: a.Out, Stderr: a.Err,
	}
	// An unset shell variable must not select the host, or some other recovery.
	if (c.ID != nil && request.ID == "") || (c.Profile != nil && request.Profile == "") {
		return refusal.New(refusal.Usage, "--id or --profile is empty").Then("give it a value, or leave it out")
	}
	manager, err := a.recoveries()
	if err != nil {
		return err
	}
	finished, err := manager.Start(a.ctx, request, recovery.IsolationChoice{Isolation: valueOf(c.Isolation), Level: c.Autonomy, Interactive: c.Interactive})
	return cmp.Or(err, error(exitCode(finished.ExitCode)))
}

func valueOf[T ~string](flag *T) T {
	if flag == nil {
		return ""
	}
	return *flag
}
