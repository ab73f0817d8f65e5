package cli

import (
	"cmp"
	"os"
	"slices"

	"fr/cmd/internal/agent"
	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/state"
)

// exitHookFailed is the exit code of a hook that fails. It can't be exitRefused, which a harness reads as "block this step".
const exitHookFailed = 1

// harnessCmds are the commands that a harness runs for each step of an agent.
// To start fast, they can be parsed without building the rest of the grammar.
type harnessCmds struct {
	Statusline statuslineCmd `cmd:"" group:"harness" help:"Print the branch, and whether the session is isolated."`
	Hook       hookCmd       `cmd:"" group:"harness" help:"Handle an event from an agent's harness."`
}

// runForHarness runs `fr hook` and `fr statusline`, and returns handled = false for any other command. Whatever goes wrong,
// even a usage error or a panic, a hook exits with at most exitHookFailed and the status line with exitOK.
func (a *app) runForHarness(args []string) (code int, handled bool) {
	i := slices.IndexFunc(args, func(arg string) bool { return arg != "--verbose" })
	if i < 0 || (args[i] != "hook" && args[i] != "statusline") {
		return 0, false
	}
	maxCode := map[string]int{"hook": exitHookFailed, "statusline": exitOK}[args[i]]
	defer func() {
		if crash := recover(); crash != nil {
			a.log.Errorf("fr crashed: %v", crash)
			code, handled = maxCode, true
		}
	}()
	if parser, err := newParser(&harnessCmds{}, a); err == nil && !slices.Contains(args, "--help") && !slices.Contains(args, "-h") {
		if parsed, err := parser.Parse(args); err == nil {
			return min(a.exit(parsed.Run()), maxCode), true
		}
	}
	// Help and usage errors need the whole grammar.
	return min(a.exit(a.run(args)), maxCode), true
}

// isReadOnlyHarnessCall reports whether args run the status line or a hook that comes before a step.
// These are the most frequent commands, and leave nothing to clean up if they are killed.
func isReadOnlyHarnessCall(args []string) bool {
	return (len(args) > 0 && args[0] == "statusline") || (len(args) > 1 && args[0] == "hook" &&
		slices.Contains([]agent.Hook{agent.EditGate, agent.BeforeRead, agent.BeforeCommand}, agent.Hook(args[1])))
}

// noHome is a placeholder fr home in which no file can exist.
var noHome = state.Home{Cache: os.DevNull, Config: os.DevNull}

// operatorWithOptionalHome uses noHome if HOME is unusable, because many hook decisions need none of fr's files.
func (a *app) operatorWithOptionalHome() repo.Operator {
	home, _ := state.FindHome()
	home = cmp.Or(home, noHome)
	return repo.Operator{Home: home, Log: a.log, Engine: repo.ChooseEngine(home)}
}

type hookCmd struct {
	Name    agent.Hook   `arg:"" enum:"${hook_enum}" help:"One of ${enum}."`
	Harness harness.Name `enum:"${harness_enum}" default:"${default_harness}" placeholder:"NAME" help:"The calling harness: ${harnesses}."`
	Route   bool         `help:"The session's commands are to run in its workspace's container."`
	Strict  bool         `help:"Exit with 1 if the hook fails, so that the harness reports it."`
}

func (hookCmd) Help() string {
	return examples("It reads the event as JSON on stdin, and prints nothing if the step is allowed. `fr agent install` registers the "+
		"hooks. --harness selects the hook protocol; the default is "+string(harness.Default.Name)+".",
		`echo '{"tool_name":"Edit","tool_input":{"file_path":"README.md"}}' | fr hook edit-gate`)
}

func (c hookCmd) Run(a *app) error {
	if isTerminal(a.In) {
		return refusal.New(refusal.Usage, "a hook reads its event from stdin, which is a terminal").Then("see `fr hook --help`")
	}
	operator := a.operatorWithOptionalHome()
	if operator.Home == noHome && c.Name.Essential() {
		return state.ErrNoHome
	}
	err := agent.Call{Operator: operator, Harness: harness.Named(c.Harness), Route: c.Route, In: a.In, Out: a.Out}.Run(a.ctx, c.Name)
	if err == nil || c.Name.Essential() || c.Strict {
		return err
	}
	a.printRefusal(explain(err))
	return nil
}
