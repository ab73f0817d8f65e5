package cli

import (
	"cmp"

	"fr/cmd/internal/recovery"
	"fr/cmd/internal/refusal"
)

type recoveryRunCmd struct {
	Isolation *recovery.Isolation `enum:"auto,worktree,off" placeholder:"MODE" help:"auto (the default), worktree or off."`

	Autonomy    recovery.Level `placeholder:"LEVEL" help:"ask, conservative, balanced, auto-accept or yolo."`
	Interactive bool           `help:"You are watching the command, so isolate it only if --isolation says to."`
	Continue    bool           `short:"c" help:"Continue in this checkout's newest open recovery."`
	ID          *string        `name:"id" placeholder:"ID" complete:"recoveries" help:"Continue in this recovery."`
	Profile     *string        `placeholder:"NAME" complete:"profiles" help:"Run in a devcontainer with this profile."`
	Yes         bool           `help:"Approve a profile that asks for new access to the host."`
	repoFlag
	Command []string `arg:"" optional:"" passthrough:"partial" help:"The command and its arguments, after --."`
}

func (recoveryRunCmd) Help() string {
	return examples("The command runs in a copy of your files, including uncommitted work. It gets fr's stdin, stdout, stderr and "+
		"signals, and fr exits with its exit code. --isolation auto uses the copy when the autonomy level is balanced or "+
		"higher. The level defaults to FR_AUTONOMY, then to your settings, then to balanced.",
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
		Dir: cmp.Or(c.Repo, "."), Command: args, Profile: valueOf(c.Profile), Yes: c.Yes,
		Resume: c.Continue || c.ID != nil, ID: valueOf(c.ID),
		Stdin: a.In, Stdout: a.Out, Stderr: a.Err,
	}
	// An unset shell variable must not make the command run on the host, or in a different recovery.
	if (c.ID != nil && request.ID == "") || (c.Profile != nil && request.Profile == "") {
		return refusal.New(refusal.Usage, "--id or --profile is empty").Then("give it a value, or leave it out")
	}
	manager, err := recoveryCmd{}.ProvideManager(a)
	if err != nil {
		return err
	}
	choice := recovery.IsolationChoice{Isolation: valueOf(c.Isolation), Level: c.Autonomy, Interactive: c.Interactive}
	finished, err := manager.Start(a.ctx, request, choice)
	return cmp.Or(err, error(exitCode(finished.ExitCode)))
}

// valueOf returns the value of an optional flag, or "" if the flag was not given.
func valueOf[T ~string](flag *T) T {
	if flag == nil {
		return ""
	}
	return *flag
}
