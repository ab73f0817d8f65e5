package guard

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/state/safefs"
)

// frValueFlags are the flags of fr that take a value which could be mistaken for a flag or for the start of a command.
const frValueFlags = "--branch -b --repo --worktree --workdir --env --session --harness --profile --base --path --title --body " +
	"--note --purpose --format --jq --id --isolation --autonomy --timeout --setup-command --baseline-command --editor " +
	"--name --service --pr --against --body-file --idle --tail -n --parallel --since --message -m"

var errUnknownWorkspace = errors.New("the workspace is known only once the command runs")

// Verb is one of fr's commands, such as "up" or "recovery run". A command under `fr isolation` has the verb of its short form.
type Verb string

// The verbs that the hooks tell apart.
const (
	Up            Verb = "up"
	Exec          Verb = "exec"
	Down          Verb = "down"
	printPath     Verb = "path"
	changeDir     Verb = "cd"
	pickup        Verb = "pickup"
	undo          Verb = "undo"
	trust         Verb = "trust"
	networkAllow  Verb = "network allow"
	recoveryRun   Verb = "recovery run"
	recoveryMerge Verb = "recovery merge"
)

// FrCall is a call of fr in an agent's command.
type FrCall struct {
	Verb Verb
	// Command is the command that `exec` or `recovery run` is given to run.
	Command []shell.Word

	call    shell.Call
	options []shell.Option
	// operands are the words after the verb that are neither flags nor a part of Command.
	operands []shell.Word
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
	fr.Verb, rest = Verb(rest[0].Text), rest[1:]
	if fr.Verb == "isolation" || fr.Verb == "recovery" || fr.Verb == "network" {
		options, rest = shell.Options(rest, frValueFlags)
		fr.options = append(fr.options, options...)
		if len(rest) > 0 {
			fr.Verb, rest = Verb(strings.TrimPrefix(string(fr.Verb)+" "+rest[0].Text, "isolation ")), rest[1:]
		}
	}
	if fr.Verb == Exec || fr.Verb == recoveryRun {
		options, fr.Command = shell.Options(rest, frValueFlags)
	} else {
		options, fr.operands = shell.AllOptions(rest, frValueFlags)
	}
	fr.options = append(fr.options, options...)
	return fr, true
}

// Has reports whether one of the space-separated flags was given.
func (f FrCall) Has(flags string) bool { return shell.Has(f.options, flags) }

// Values returns what was given for the space-separated flags.
func (f FrCall) Values(flags string) []shell.Word { return shell.Values(f.options, flags) }

// HasEffect reports false for a call that only prints help or does a dry run.
func (f FrCall) HasEffect() bool { return !f.isSwitchedOn("--help -h") && !f.isSwitchedOn("--dry-run") }

// isSwitchedOn reports whether a boolean flag is known to be on. Has is not enough, because of --flag=false.
func (f FrCall) isSwitchedOn(flags string) bool {
	value, given := shell.Find(f.options, flags)
	return given && !value.Partial && slices.Contains([]string{"", "true", "1", "yes"}, strings.ToLower(value.Text))
}

// Workspace returns the workspace that a call of up, exec, down, undo or path would select. If it names several, that is the first.
func (f FrCall) Workspace(ctx context.Context, operator repo.Operator, sessionID string) (workspace.Workspace, error) {
	p, branch, err := f.target(ctx, operator)
	if err != nil {
		return workspace.Workspace{}, err
	} else if branch == "" && (f.Verb == Up || (f.Verb == Exec && f.isSwitchedOn("--all"))) {
		return workspace.Workspace{}, errUnknownWorkspace
	}
	return workspace.Select(p, branch, sessionID)
}

// target returns the repository that the call acts on, and the branch that it names, or "".
func (f FrCall) target(ctx context.Context, operator repo.Operator) (*repo.Project, string, error) {
	branch, given := shell.Find(f.options, "--branch -b")
	if !given && len(f.operands) > 0 && f.Verb != undo { // undo's operand is a checkpoint
		branch = f.operands[0]
	}
	dir, _ := shell.Find(f.options, "--repo --worktree")
	if f.call.DirUncertain || branch.Partial || dir.Partial {
		return nil, "", errUnknownWorkspace
	}
	p, err := operator.Open(ctx, safefs.Destination(f.call.Dir, dir.Text))
	return p, strings.TrimPrefix(branch.Text, "="), err // fr reads -b=x as -b x
}

// destination returns the folder to which a call of `fr cd` would go.
func (f FrCall) destination(ctx context.Context, operator repo.Operator) (string, bool) {
	p, branch, err := f.target(ctx, operator)
	if err != nil {
		return "", false
	}
	dir, err := workspace.Destination(ctx, p, branch)
	if workspace.IsAbsent(err) { // an earlier part of the line may make it
		return notYetMade(operator), true
	}
	return dir, err == nil
}

func notYetMade(operator repo.Operator) string {
	return filepath.Join(operator.Home.Worktrees(), "not yet made")
}

// reasonToAsk returns why the call needs the operator's consent, or "" if it does not.
func (f FrCall) reasonToAsk() string {
	switch {
	case !f.HasEffect():
	case f.Verb == Down && f.Has("--force"):
		return "down --force removes a workspace even if its work has not landed"
	case f.Verb == trust && !f.isSwitchedOn("--list"):
		return "trust decides whether a repository's own code may run on the host"
	case f.Verb == networkAllow:
		return "network allow decides which hosts a closed network lets out"
	case f.Verb == recoveryMerge:
		return "recovery merge writes to your own checkout"
	case f.Has("--yes"):
		return "--yes confirms something that only you may confirm"
	}
	return ""
}

// undoesAnother reports whether the call is an undo that is not known to be of the session's own workspace.
func (g Guard) undoesAnother(ctx context.Context, fr FrCall) bool {
	if fr.Verb != undo || !fr.HasEffect() {
		return false
	}
	w, err := fr.Workspace(ctx, g.Operator, g.Session)
	if err != nil {
		return true
	}
	// A session that is neither launched in a workspace nor bound to one has the one that it is in.
	bound, _ := session.Bound(g.Home, g.Session)
	own := cmp.Or(session.CurrentLaunch().Worktree, bound.Worktree, safefs.RealPath(g.Dir))
	_, isOwn := safefs.Within(w.Record.Worktree, own)
	return !isOwn
}

// withNestedCalls returns calls, with each `exec` and `recovery run` followed by the calls of the command that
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
		dirs := []string{call.Dir}
		if fr.Verb == Exec {
			dirs = g.execFolders(ctx, fr)
		}
		for _, dir := range dirs {
			nested, _ := shell.CallsOf(fr.Command, dir, g.predictor(ctx)) // judge the part that could be parsed
			all = append(all, nested...)
		}
	}
	return all
}

// execFolders returns the worktrees in which a call of exec would run its command, as far as they are known.
func (g Guard) execFolders(ctx context.Context, fr FrCall) (dirs []string) {
	if w, err := fr.Workspace(ctx, g.Operator, g.Session); err == nil {
		return []string{w.Record.Worktree}
	}
	if p, _, err := fr.target(ctx, g.Operator); err == nil && fr.isSwitchedOn("--all") {
		listing, _ := p.Store.List()
		for _, record := range listing.Records {
			dirs = append(dirs, record.Worktree)
		}
	}
	return dirs
}
