package cli

import (
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
)

type execFlags struct {
	workspaceFlags
	Workdir    string   `placeholder:"DIR" help:"Run in this folder of the worktree. The default matches the current folder."`
	Env        []string `placeholder:"NAME=VALUE" sep:"none" help:"Set a variable. May be repeated."`
	RefreshEnv bool     `help:"Reload the environment from the container's login shell first."`
}

func (f execFlags) run(a *app, w workspace.Workspace, args []string) error {
	code, err := w.Exec(a.ctx, workspace.Command{
		Args: args, Dir: f.Workdir, Env: f.Env, RefreshEnv: f.RefreshEnv, Stdin: a.In, Stdout: a.Out, Stderr: a.Err,
	})
	if err != nil {
		return err
	}
	return exitCode(code)
}

// commandArgs drops the -- that kong leaves before a passed-through command.
func commandArgs(args []string) ([]string, error) {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return nil, refusal.New(refusal.Usage, "there is no command to run").Then("give one after --")
	}
	return args, nil
}

type execCmd struct {
	execFlags
	Command []string `arg:"" optional:"" passthrough:"partial" help:"The command and its arguments, after --."`
}

func (execCmd) Help() string {
	return examples("The command gets fr's stdin, stdout, stderr and signals, and fr exits with its exit code. A stopped container is "+
		"resumed first.",
		"fr isolation exec -- make test", "fr isolation exec --branch feat/login --env CI=1 -- sh -c 'npm ci && npm test'")
}

func (c execCmd) Run(a *app) error {
	args, err := commandArgs(c.Command)
	if err != nil {
		return err
	}
	w, err := c.ProvideWorkspace(a)
	if err != nil {
		return err
	}
	return c.run(a, w, args)
}

type shellCmd struct {
	branchArg
	execFlags
}

func (shellCmd) Help() string { return examples("", "fr isolation shell --branch feat/login") }

func (c shellCmd) Run(a *app, w workspace.Workspace) error {
	return c.run(a, w, w.Shell())
}
