package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"fr/cmd/internal/agent"
	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/devc"
	"fr/state"
)

// exitHookFailed is how a hook fails: to a harness, exitRefused means "block this step".
const exitHookFailed = 1

// harnessCmds are run around each of an agent's steps, so they can be parsed without building the whole grammar.
type harnessCmds struct {
	Statusline statuslineCmd `cmd:"" help:"Print the branch, and whether the session is isolated."`
	Hook       hookCmd       `cmd:"" help:"Answer an event from an agent's harness."`
}

// runForHarness reports false for any other command. Neither a mistake nor a crash gets the usual exit code here.
func (a *app) runForHarness(args []string) (code int, handled bool) {
	i := slices.IndexFunc(args, func(arg string) bool { return arg != "--verbose" })
	if i < 0 || (args[i] != "hook" && args[i] != "statusline") {
		return 0, false
	}
	failed := map[string]int{"hook": exitHookFailed, "statusline": exitOK}[args[i]]
	defer func() {
		if crash := recover(); crash != nil {
			a.log.Errorf("fr crashed: %v", crash)
			code, handled = failed, true
		}
	}()
	if parser, err := newParser(&harnessCmds{}, a); err == nil && !slices.Contains(args, "--help") && !slices.Contains(args, "-h") {
		if parsed, err := parser.Parse(args); err == nil {
			return min(a.exit(parsed.Run()), failed), true
		}
	}
	return min(a.exit(a.run(args)), failed), true
}

// onlyLooks reports whether a command line is one of the two most frequent, which leave nothing to clean up when killed.
func onlyLooks(args []string) bool {
	return (len(args) > 0 && args[0] == "statusline") || (len(args) > 1 && args[0] == "hook" && args[1] == string(agent.EditGate))
}

// noHome holds no file.
var noHome = state.Home{Cache: os.DevNull, Config: os.DevNull}

// lenientOperator does without a home, for the answers that need none of fr's files.
func (a *app) lenientOperator() repo.Operator {
	home, _ := state.FindHome()
	return repo.Operator{Home: cmp.Or(home, noHome), Log: a.log, Engine: devc.Docker}
}

type hookCmd struct {
	Name    agent.Hook   `arg:"" enum:"edit-gate,bash-guard,push-guard,sentinel,session-bind,session-unbind,worktree-create,worktree-remove" help:"One of ${enum}."`
	Harness harness.Name `enum:"${harness_enum}" default:"${default_harness}" placeholder:"NAME" help:"Whose protocol to speak: ${harnesses}. The default is ${default_harness}."`
}

func (hookCmd) Help() string {
	return examples("It reads the event as JSON on stdin, and prints nothing to let a step pass. `fr agent install` registers the hooks.",
		`echo '{"tool_name":"Edit","tool_input":{"file_path":"README.md"}}' | fr hook edit-gate`)
}

func (c hookCmd) Run(a *app) error {
	if isTerminal(a.In) {
		return refusal.New(refusal.Usage, "a hook reads its event from stdin, which is a terminal").Then("see `fr hook --help`")
	}
	operator := a.lenientOperator()
	if operator.Home == noHome && c.Name.Essential() {
		return state.ErrNoHome
	}
	err := agent.Call{Operator: operator, Harness: harness.Named(c.Harness), In: a.In, Out: a.Out}.Run(a.ctx, c.Name)
	if err == nil || c.Name.Essential() {
		return err
	}
	a.show(explain(err))
	return nil
}

// harnessVars lets the grammar's tags name the harnesses.
func harnessVars() kong.Vars {
	names := harness.Names()
	return kong.Vars{
		"harness_enum":    strings.Join(names, ","),
		"harnesses":       strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1],
		"default_harness": string(harness.Default.Name),
	}
}
