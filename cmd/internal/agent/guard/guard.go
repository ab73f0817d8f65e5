// Package guard judges an agent's edits and commands before they happen. It
// keeps an honest agent on track, and is no security boundary.
package guard

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/repo"
	"fr/state/safefs"
)

// Action is what the harness should do with a step.
type Action int

// Pass leaves the step to the harness's own permission rules.
const (
	Pass Action = iota
	Ask
	Deny
)

// Verdict is a guard's answer. The zero value passes.
type Verdict struct {
	Action Action
	// Reason has in backquotes only commands that the agent may run.
	Reason string
}

// denial is the verdict that stops a step.
func denial(format string, args ...any) Verdict {
	return Verdict{Action: Deny, Reason: "fr: " + fmt.Sprintf(format, args...)}
}

// Guard judges the steps of one session.
type Guard struct {
	repo.Operator
	// Session may be "", and Dir is the absolute folder in which the step starts.
	Session, Dir string
}

// Calls lists what a command line would run.
func (g Guard) Calls(ctx context.Context, command string) ([]shell.Call, error) {
	return shell.Calls(command, g.Dir, g.predictor(ctx))
}

func (g Guard) locate(dir string) location.Location {
	return location.Of(g.Home, safefs.Destination("/", dir))
}

// predictor knows the substitutions with which agents name a folder or a branch, and the script that fr prints.
func (g Guard) predictor(ctx context.Context) shell.Predictor {
	return func(call shell.Call) (string, bool) {
		if call.Program() == "mktemp" {
			return filepath.Join(os.TempDir(), "tmp.XXXXXX"), true
		}
		fr, isFr := ParseFr(call)
		if isFr && fr.Verb == pickup && !fr.Has("--format --jq") {
			return "fr", true // each of its lines is a call of fr, and none is the operator's
		} else if isFr && (fr.Verb == printPath || fr.Has("--print-path")) {
			if w, err := fr.Workspace(ctx, g.Operator, g.Session); err == nil {
				return w.Record.Worktree, true
			}
			return filepath.Join(g.Home.Worktrees(), "not yet made"), fr.Verb == Up
		}
		git, ok := parseGit(call)
		switch words := shell.Texts(git.args); {
		case !ok:
		case git.subcommand == "rev-parse" && slices.Equal(words, []string{"--show-toplevel"}):
			if s := g.locate(call.Dir); s.Kind != location.OutsideGit {
				return s.Repos[0].Here.Dir, true
			}
		case git.subcommand == "branch" && slices.Equal(words, []string{"--show-current"}),
			git.subcommand == "rev-parse" && slices.Equal(words, []string{"--abbrev-ref", head}),
			git.subcommand == "symbolic-ref" && slices.Equal(words, []string{"--short", head}):
			return head, true // as good as the name, and still right after a switch
		}
		return "", false
	}
}

// gitCall is a call of git.
type gitCall struct {
	globals    []shell.Option
	subcommand string
	args       []shell.Word
}

func parseGit(call shell.Call) (gitCall, bool) {
	if call.Program() != "git" {
		return gitCall{}, false
	}
	globals, rest := shell.Options(call.Args[1:], shell.GitValueFlags)
	if len(rest) == 0 {
		return gitCall{globals: globals}, true
	}
	return gitCall{globals: globals, subcommand: rest[0].Text, args: rest[1:]}, !rest[0].Partial
}
