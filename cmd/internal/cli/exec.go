package cli

import (
	"cmp"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
)

type execFlags struct {
	workspaceFlags
	Workdir    string      `placeholder:"DIR" help:"Run in this folder of the worktree. The default matches the current folder."`
	Env        []string    `placeholder:"NAME=VALUE" sep:"none" help:"Set a variable. May be repeated."`
	RefreshEnv bool        `help:"Reload the environment from the container's login shell first."`
	Service    serviceName `placeholder:"SERVICE" complete:"services" help:"Run in this Compose service, as its own user."`
}

// serviceName rejects "", so that an unset shell variable can't select the primary container.
type serviceName string

// UnmarshalText is called by kong when the flag is given.
func (s *serviceName) UnmarshalText(text []byte) error { return (*branchName)(s).UnmarshalText(text) }

func (f execFlags) command(args []string) workspace.Command {
	return workspace.Command{Args: args, Dir: f.Workdir, Env: f.Env, RefreshEnv: f.RefreshEnv, Service: string(f.Service)}
}

func (f execFlags) run(a *app, w workspace.Workspace, args []string) error {
	command := f.command(args)
	command.Stdin, command.Stdout, command.Stderr = a.In, a.Out, a.Err
	code, err := w.Exec(a.ctx, command)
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
	Detach   bool     `short:"d" help:"Start the command as a job, in the background."`
	Name     *string  `placeholder:"NAME" help:"With -d, the job's name. The default is the program's."`
	All      bool     `help:"Run in every workspace of the repository, with labelled output and a summary."`
	Parallel *int     `placeholder:"N" help:"With --all, how many run at a time. The default is 4."`
	Keeper   bool     `hidden:""`
	Command  []string `arg:"" optional:"" passthrough:"partial" help:"The command and its arguments, after --."`
}

func (execCmd) Help() string {
	return examples("The command gets fr's stdin, stdout, stderr and signals, and fr exits with its exit code. A stopped container is "+
		"resumed first. FR_BRANCH, FR_PORT and FR_HOST_PORT tell the command where it runs.",
		"fr exec -- make test", "fr exec -b feat/login --env CI=1 -- sh -c 'npm ci && npm test'", "fr exec -d --name web -- npm run dev",
		"fr exec --service db -- psql -U postgres", "fr exec --all -- make test")
}

// checkFlags refuses the flags that don't go together.
func (c execCmd) checkFlags() error {
	refuse := func(problem, next string) error { return refusal.New(refusal.Usage, "%s", problem).Then("%s", next) }
	switch {
	case c.All && c.Branch != "":
		return refuse("--all and --branch can't be used together", "leave out one of them")
	case c.Name != nil && !c.Detach && !c.Keeper:
		return refuse("--name is for a job", "add -d to start one")
	case c.Detach && c.Service != "":
		return refuse("a job can't run in another service", "leave out -d or --service")
	case c.Parallel != nil && !c.All:
		return refuse("--parallel is for a command in every workspace", "add --all")
	case c.Parallel != nil && *c.Parallel < 1:
		return refuse("--parallel must be at least 1", "give the number of workspaces to run in at a time")
	}
	return workspace.CheckEnv(c.Env)
}

func (c execCmd) Run(a *app) error {
	args, err := commandArgs(c.Command)
	switch err = cmp.Or(err, c.checkFlags()); {
	case err != nil:
		return err
	case c.Detach || c.Keeper:
		return c.runJob(a, args)
	case c.All:
		return c.runInAll(a, args)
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

func (shellCmd) Help() string { return examples("", "fr shell feat/login", "fr shell --service db") }

func (c shellCmd) Run(a *app, w workspace.Workspace) error {
	return c.run(a, w, w.Shell())
}
