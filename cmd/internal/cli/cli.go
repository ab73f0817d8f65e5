// Package cli is fr's command line: its grammar, what it prints, and its exit codes.
package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/runner"
	"fr/state"
)

// Streams are fr's standard streams. They are files so that a child process can inherit them directly.
type Streams struct{ In, Out, Err *os.File }

// grammar is the whole command line.
type grammar struct {
	Verbose bool        `help:"Print each command that fr runs."`
	Version versionFlag `help:"Print fr's version."`

	Launch runCmd   `cmd:"" name:"run" group:"everyday" help:"Start a coding agent in a branch's workspace."`
	Up     upCmd    `cmd:"" group:"everyday" help:"Create a branch's workspace, or bring it back up."`
	Ls     lsCmd    `cmd:"" group:"everyday" aliases:"status" help:"Show the workspaces, and what each needs from you."`
	Cd     cdCmd    `cmd:"" group:"everyday" help:"Change to a workspace's folder."`
	Exec   execCmd  `cmd:"" group:"everyday" help:"Run a command in a workspace."`
	Shell  shellCmd `cmd:"" group:"everyday" help:"Open a shell in a workspace."`
	Diff   diffCmd  `cmd:"" group:"everyday" help:"Show a workspace's whole change."`
	Sync   syncCmd  `cmd:"" group:"everyday" help:"Rebase a workspace onto its base."`
	Push   pushCmd  `cmd:"" group:"everyday" help:"Push a workspace's branch from the host."`
	PR     prCmd    `cmd:"" group:"everyday" name:"pr" help:"Push a workspace's branch and open its PR."`
	Down   downCmd  `cmd:"" group:"everyday" help:"Remove workspaces whose work is done."`

	Fork       forkCmd       `cmd:"" group:"workspaces" help:"Copy a workspace, with its files, installs and volumes."`
	Warm       warmCmd       `cmd:"" group:"workspaces" help:"Build the template that new workspaces start from."`
	Checkpoint checkpointCmd `cmd:"" group:"workspaces" help:"Record a workspace's state, or list its checkpoints."`
	Undo       undoCmd       `cmd:"" group:"workspaces" help:"Put a workspace back to a checkpoint."`

	Path      pathCmd      `cmd:"" group:"workspaces" help:"Print the folder of a workspace."`
	Open      openCmd      `cmd:"" group:"workspaces" help:"Open a workspace in VS Code or Cursor."`
	Logs      logsCmd      `cmd:"" group:"workspaces" help:"Print the output of a job or a service."`
	Kill      killCmd      `cmd:"" group:"workspaces" help:"End a job."`
	Stop      stopCmd      `cmd:"" group:"workspaces" help:"Stop a container, or end the commands on the host."`
	Forward   forwardCmd   `cmd:"" group:"workspaces" help:"Bring the ports of a pod to this machine."`
	Restart   restartCmd   `cmd:"" group:"workspaces" help:"Restart a container, keeping what is installed in it."`
	Rebuild   rebuildCmd   `cmd:"" group:"workspaces" help:"Recreate a container from its profile."`
	Network   networkCmd   `cmd:"" group:"workspaces" help:"See and widen what a closed network lets out."`
	GC        gcCmd        `cmd:"" group:"workspaces" name:"gc" help:"Remove merged workspaces and leftovers."`
	Isolation isolationCmd `cmd:"" group:"workspaces" help:"The long forms of these, sessions and rescues."`

	Init       initCmd       `cmd:"" group:"setup" help:"Add a devcontainer profile to the repository."`
	Doctor     doctorCmd     `cmd:"" group:"setup" help:"Check the tools, the engine, the profiles and the forge."`
	Agent      agentCmd      `cmd:"" group:"setup" help:"Configure a coding agent's harness to work through fr."`
	Trust      trustCmd      `cmd:"" group:"setup" help:"Let fr run this repository's own code on the host."`
	ShellInit  shellInitCmd  `cmd:"" group:"setup" name:"shell-init" help:"Print the shell code for 'fr cd' and completion."`
	Completion completionCmd `cmd:"" group:"setup" help:"Print a shell's completion script."`

	Recovery recoveryCmd `cmd:"" group:"more" help:"Run a command on a snapshot, then review the result."`
	Prepare  prepareCmd  `cmd:"" group:"more" help:"Prepare a checkout, and record the evidence for the gate."`
	Gate     gateCmd     `cmd:"" group:"more" help:"Check that a strict or phase-based run is isolated."`
	Policy   policyCmd   `cmd:"" group:"more" help:"Check operations, audit a checkout, and lease folders."`
	Pickup   pickupCmd   `cmd:"" group:"more" help:"Print the commands that close out a merged branch."`
	Archive  archiveCmd  `cmd:"" group:"more" help:"Archive a merged branch's documents under docs/superpowers."`
	harnessCmds
	Route routeCmd `cmd:"" group:"harness" help:"Run an agent's command line in its container."`

	Complete completeCmd `cmd:"" group:"setup" name:"__complete" hidden:"" passthrough:""`
	Manual   manualCmd   `cmd:"" group:"setup" hidden:""`
}

// app is the state of one invocation of fr. kong passes it to each command's Run method.
type app struct {
	ctx context.Context
	Streams
	log   *ui.Reporter
	model *kong.Application
	// jsonErrors means that an error is also printed to stdout as a JSON object.
	jsonErrors bool
	// passedOn has the arguments of `fr run` that follow --.
	passedOn []string
}

// Run runs a command line and returns its exit code.
func Run(ctx context.Context, args []string, streams Streams) int {
	a := &app{Streams: streams, log: ui.New(streams.Err, false)}
	a.ctx = state.WithWaitNotice(ctx, func(waitingFor string) { a.log.Noticef("waiting for %s", waitingFor) })
	if code, handled := a.runForHarness(args); handled {
		return code
	}
	return a.exit(a.run(args))
}

func (a *app) run(args []string) error {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	// kong would take the first of these for the branch, which may be left out.
	command := slices.IndexFunc(args, func(arg string) bool { return arg != "--verbose" })
	if end := slices.Index(args, "--"); end > 0 && args[command] == "run" {
		args, a.passedOn = args[:end], args[end+1:]
	}
	var root grammar
	parser, err := newParser(&root, a, narrowTo(args)...)
	if err != nil {
		return err
	}
	a.model = parser.Model
	parsed, err := parser.Parse(args)
	if _, done := errors.AsType[exitCode](err); done {
		return err
	} else if err != nil {
		a.jsonErrors = asksForJSON(args)
		return usageRefusal(err)
	}
	if root.Verbose {
		a.log = ui.New(a.Err, true)
		a.ctx = runner.WithTrace(a.ctx, func(command runner.Command) { a.log.Tracef("%s", command) })
	}
	if command, ok := parsed.Selected().Target.Addr().Interface().(interface{ wantsJSON() bool }); ok {
		a.jsonErrors = command.wantsJSON()
	}
	return parsed.Run()
}

func newParser[G grammar | harnessCmds](root *G, a *app, options ...kong.Option) (*kong.Kong, error) {
	return kong.New(root, append(options, kong.Name("fr"), kong.Description(description), kong.Bind(a), kong.Writers(a.Out, a.Err),
		tagVars(), kong.ExplicitGroups(helpGroups), kong.PostBuild(adjustTargetFlags),
		kong.KindMapper(reflect.String, kong.MapperFunc(decodeString)),
		// Accept flag values that start with a dash. A title may, and a branch name that does gets a clearer error later.
		kong.WithHyphenPrefixedParameters(true),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 100}),
		// Return the exit code as an error, so that kong does not call os.Exit after printing the help.
		kong.Help(func(options kong.HelpOptions, parsed *kong.Context) error {
			return cmp.Or(kong.DefaultHelpPrinter(options, parsed), error(exitCode(exitOK)))
		}))...)
}

// decodeString takes an argument as it is. kong's own decoder replaces the bytes that are not UTF-8, as in some file names.
func decodeString(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err == nil {
		target.SetString(token.String())
	}
	return err
}

// usageRefusal turns a parse error into a refusal that points to the help of the command being parsed.
func usageRefusal(err error) error {
	command := "fr"
	if failure, ok := errors.AsType[*kong.ParseError](err); ok && failure.Context != nil && failure.Context.Selected() != nil {
		command = commandName(failure.Context.Selected())
	}
	if command == "fr run" {
		return refusal.New(refusal.Usage, "%v", err).Then("put the harness's own arguments after --; see `fr run --help`")
	}
	return refusal.New(refusal.Usage, "%v", err).Then("see `%s --help`", command)
}

func (a *app) operator() (repo.Operator, error) {
	home, err := state.FindHome()
	return repo.Operator{Home: home, Log: a.log, Engine: repo.ChooseEngine(home), AtTerminal: isTerminal(a.In) && isTerminal(a.Err)}, err
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
