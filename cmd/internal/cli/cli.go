// Package cli is fr's command line: its grammar, what it prints, and its exit codes.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/devc"
	"fr/runner"
	"fr/state"
)

// Streams are files, so that a command run by exec can be handed them as they are.
type Streams struct{ In, Out, Err *os.File }

// grammar is the whole command line.
type grammar struct {
	Verbose bool        `help:"Print each command that fr runs."`
	Version versionFlag `help:"Print fr's version."`

	Init      initCmd      `cmd:"" help:"Add a devcontainer profile to the repository."`
	Doctor    doctorCmd    `cmd:"" help:"Check the tools, the engine, the profiles, the secrets and the forge login."`
	Isolation isolationCmd `cmd:"" help:"Create, use and remove isolated workspaces."`
	Pickup    pickupCmd    `cmd:"" help:"Print the commands that close out a merged branch."`
	Archive   archiveCmd   `cmd:"" help:"Move the records of a merged branch to the archive."`
	Recovery  recoveryCmd  `cmd:"" help:"Run a command on a snapshot, then merge, keep or discard the result."`
	Prepare   prepareCmd   `cmd:"" help:"Ready a checkout for a run, and record the evidence."`
	Gate      gateCmd      `cmd:"" help:"Check that a strict or phase-based run is isolated."`
	Policy    policyCmd    `cmd:"" help:"Judge operations, audit a checkout, and lease folders for artifacts."`
	Trust     trustCmd     `cmd:"" help:"Let fr run this repository's own code on the host."`
	Agent     agentCmd     `cmd:"" help:"Set a coding agent's harness up to work through fr."`
	harnessCmds

	Completion completionCmd `cmd:"" help:"Print a shell's completion script."`
	Complete   completeCmd   `cmd:"" name:"__complete" hidden:"" passthrough:""`
	Manual     manualCmd     `cmd:"" hidden:""`
}

const description = "fr gives coding agents, and the people who run them, isolated workspaces: " +
	"a git worktree outside the repository, a devcontainer to run commands in, and a cleanup that loses no work."

// app is what each command's Run method is given.
type app struct {
	ctx context.Context
	Streams
	log   *ui.Reporter
	model *kong.Application
	// json means that a refusal is also printed as an object.
	json bool
}

// Run runs a command line and returns its exit code.
func Run(ctx context.Context, args []string, streams Streams) int {
	a := &app{ctx: ctx, Streams: streams, log: ui.New(streams.Err, false)}
	if code, handled := a.runForHarness(args); handled {
		return code
	}
	return a.exit(a.run(args))
}

func (a *app) run(args []string) error {
	if len(args) == 0 {
		args = []string{"--help"}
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
		a.json = asksForJSON(args)
		return usage(err)
	}
	if root.Verbose {
		a.log = ui.New(a.Err, true)
		a.ctx = runner.WithTrace(a.ctx, func(command runner.Command) { a.log.Tracef("%s", command) })
	}
	if command, ok := parsed.Selected().Target.Addr().Interface().(interface{ wantsJSON() bool }); ok {
		a.json = command.wantsJSON()
	}
	return parsed.Run()
}

func newParser[G grammar | harnessCmds](root *G, a *app, options ...kong.Option) (*kong.Kong, error) {
	return kong.New(root, append(options, kong.Name("fr"), kong.Description(description), kong.Bind(a), kong.Writers(a.Out, a.Err),
		harnessVars(),
		// A value such as a title may start with a dash, and a bad branch name deserves its own reason.
		kong.WithHyphenPrefixedParameters(true),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 100}),
		kong.Help(func(options kong.HelpOptions, parsed *kong.Context) error {
			return cmp.Or(kong.DefaultHelpPrinter(options, parsed), error(exitCode(exitOK)))
		}))...)
}

func usage(err error) error {
	command := "fr"
	if failure, ok := errors.AsType[*kong.ParseError](err); ok && failure.Context != nil && failure.Context.Selected() != nil {
		command = failure.Context.Selected().FullPath()
	}
	return refusal.New(refusal.Usage, "%v", err).Then("see `%s --help`", command)
}

// printf writes a line of the result. A text among args can't steer a terminal.
func (a *app) printf(format string, args ...any) error {
	_, err := fmt.Fprintln(a.Out, ui.Printable(fmt.Sprintf(format, args...)))
	return err
}

func (a *app) operator() (repo.Operator, error) {
	home, err := state.FindHome()
	return repo.Operator{Home: home, Log: a.log, Engine: devc.Docker, AtTerminal: isTerminal(a.In) && isTerminal(a.Err)}, err
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
