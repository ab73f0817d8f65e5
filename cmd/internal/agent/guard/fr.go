package guard

import (
	"context"
	"errors"
	"slices"
	"strings"

	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
	"fr/state/safefs"
)

// frValueFlags are the flags of fr that take a value which could be mistaken for a flag or for the start of a command.
const frValueFlags = "--branch --repo --worktree --workdir --env --session --harness --profile --base --path --title --body " +
	"--note --purpose --format --jq --id --isolation --autonomy --timeout --setup-command --baseline-command --editor"

var errUnknownWorkspace = errors.New("the workspace is known only once the command runs")

// Verb is one of fr's commands, including its group, as in "isolation up".
type Verb string

// The verbs that the hooks tell apart.
const (
	Up            Verb = "isolation up"
	Exec          Verb = "isolation exec"
	Down          Verb = "isolation down"
	printPath     Verb = "isolation path"
	pickup        Verb = "pickup"
	trust         Verb = "trust"
	recoveryRun   Verb = "recovery run"
	recoveryMerge Verb = "recovery merge"
)

// FrCall is a call of fr in an agent's command.
type FrCall struct {
	Verb Verb
	// Command is the command that `isolation exec` or `recovery run` is given to run.
	Command []shell.Word

	call    shell.Call
	options []shell.Option
}

// ParseFr parses a call of fr. It reports false for a call of any other program.
func ParseFr(call shell.Call) (FrCall, bool) {
	if call.Program() != "fr" {
		return FrCall{}, false
	}
	options, rest := shell.Options(call.Args[1:], frValueFlags)
	fr := FrCall{call: call, options: options}
	if len(rest) == 0 {
		return fr, true
	}
	fr.Verb = Verb(rest[0].Text)
	options, rest = shell.Options(rest[1:], frValueFlags)
	fr.options = append(fr.options, options...)
	if len(rest) > 0 && (fr.Verb == "isolation" || fr.Verb == "recovery") {
		fr.Verb, rest = fr.Verb+" "+Verb(rest[0].Text), rest[1:]
	}
	if fr.Verb == Exec || fr.Verb == recoveryRun {
		options, fr.Command = shell.Options(rest, frValueFlags)
	} else {
		options, _ = shell.AllOptions(rest, frValueFlags)
	}
	fr.options = append(fr.options, options...)
	return fr, true
}

// Has reports whether one of the space-separated flags was given.
func (f FrCall) Has(flags string) bool { return shell.Has(f.options, flags) }

// HasEffect reports false for a call that only prints help or does a dry run.
func (f FrCall) HasEffect() bool { return !f.isSwitchedOn("--help -h") && !f.isSwitchedOn("--dry-run") }

// isSwitchedOn reports whether a boolean flag is known to be on. Has is not enough, because of --flag=false.
func (f FrCall) isSwitchedOn(flags string) bool {
	value, given := shell.Find(f.options, flags)
	return given && !value.Partial && slices.Contains([]string{"", "true", "1", "yes"}, strings.ToLower(value.Text))
}

// Workspace returns the workspace that the call would select.
func (f FrCall) Workspace(ctx context.Context, operator repo.Operator, sessionID string) (workspace.Workspace, error) {
	branch, _ := shell.Find(f.options, "--branch")
	dir, _ := shell.Find(f.options, "--repo --worktree")
	if f.call.DirUncertain || branch.Partial || dir.Partial {
		return workspace.Workspace{}, errUnknownWorkspace
	}
	p, err := operator.Open(ctx, safefs.Destination(f.call.Dir, dir.Text))
	if err != nil {
		return workspace.Workspace{}, err
	}
	return workspace.Select(p, branch.Text, sessionID)
}

// reasonToAsk returns why the call needs the operator's consent, or "" if it does not.
func (f FrCall) reasonToAsk() string {
	switch {
	case !f.HasEffect():
	case f.Verb == Down && f.Has("--force"):
		return "down --force removes a workspace even if its work has not landed"
	case f.Verb == trust && !f.isSwitchedOn("--list"):
		return "trust decides whether a repository's own code may run on the host"
	case f.Verb == recoveryMerge:
		return "recovery merge writes to your own checkout"
	case f.Has("--yes"):
		return "--yes confirms something that only you may confirm"
	}
	return ""
}

// withNestedCalls returns calls, with each `isolation exec` and `recovery run` followed by the calls of the command that
// it runs. It expands only the commands that call program.
func (g Guard) withNestedCalls(ctx context.Context, calls []shell.Call, program string) (all []shell.Call) {
	for _, call := range calls {
		all = append(all, call)
		fr, ok := ParseFr(call)
		if !ok || (fr.Verb != Exec && fr.Verb != recoveryRun) {
			continue
		}
		// Finding the worktree may start a process, so first check whether the command calls program at all.
		preview, _ := shell.CallsOf(fr.Command, "/", g.predictor(ctx))
		if !slices.ContainsFunc(preview, func(c shell.Call) bool { return c.Program() == program }) {
			continue
		}
		dir := call.Dir
		if fr.Verb == Exec {
			w, err := fr.Workspace(ctx, g.Operator, g.Session)
			if err != nil {
				continue
			}
			dir = w.Record.Worktree
		}
		nested, _ := shell.CallsOf(fr.Command, dir, g.predictor(ctx)) // judge the part that could be parsed
		all = append(all, nested...)
	}
	return all
}
