// Package guard decides whether to allow an agent's edits and commands before they happen. It prevents a well-meaning
// agent's mistakes, and is not a security boundary.
package guard

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/state/safefs"
)

// Action is what the harness should do with a step.
type Action int

// The actions. Pass leaves the step to the harness's own permission rules.
const (
	Pass Action = iota
	Ask
	Deny
)

// Verdict is a guard's answer. The zero value passes.
type Verdict struct {
	Action Action
	// Reason is shown to the agent or the operator. Only commands that the agent may run are put in backquotes.
	Reason string
}

// denial is the verdict that stops a step.
func denial(format string, args ...any) Verdict {
	return Verdict{Action: Deny, Reason: "fr: " + fmt.Sprintf(format, args...)}
}

// sanitize prepares text from outside fr for a Reason. It replaces backquotes, so that the text can't be mistaken for a
// command that fr suggests.
func sanitize(text string) string { return ui.Printable(strings.ReplaceAll(text, "`", "'")) }

// Guard judges the steps of one session.
type Guard struct {
	repo.Operator
	// Session is the session id, or "". Dir is the absolute folder in which the step starts.
	Session, Dir string
}

// Calls lists what a command line would run.
func (g Guard) Calls(ctx context.Context, command string) ([]shell.Call, error) {
	return shell.Calls(command, g.Dir, g.predictor(ctx))
}

// CallsIn is Calls for parsed statements that start in the folder dir.
func (g Guard) CallsIn(ctx context.Context, statements []*syntax.Stmt, dir string) ([]shell.Call, error) {
	return shell.CallsIn(statements, dir, g.predictor(ctx))
}

// locate returns the location of an absolute folder, after resolving its links.
func (g Guard) locate(dir string) location.Location {
	return location.Of(g.Home, safefs.Destination("/", dir))
}

// predictor predicts the output of the commands that agents use to name a folder or a branch, and of `fr pickup`, which
// prints a script.
func (g Guard) predictor(ctx context.Context) shell.Predictor {
	return func(call shell.Call) (string, bool) {
		if call.Program() == "mktemp" {
			return filepath.Join(os.TempDir(), "tmp.XXXXXX"), true
		}
		fr, isFr := ParseFr(call)
		switch {
		case !isFr:
		case fr.Verb == pickup && !fr.Has("--format --jq"):
			return "fr", true // each line of the script calls fr, and none needs the operator's consent
		case fr.Verb == changeDir:
			return fr.destination(ctx, g.Operator)
		case fr.Verb == printPath || fr.Has("--print-path"):
			if w, err := fr.Workspace(ctx, g.Operator, g.Session); err == nil {
				return w.Record.Worktree, true
			}
			return notYetMade(g.Operator), fr.Verb == Up
		}
		git, isGit := parseGit(call)
		words := shell.Texts(git.args)
		switch {
		case !isGit:
		case git.subcommand == "rev-parse" && slices.Equal(words, []string{"--show-toplevel"}):
			if loc := g.locate(call.Dir); loc.Kind != location.OutsideGit {
				return loc.Repos[0].Here.Dir, true
			}
		case git.subcommand == "branch" && slices.Equal(words, []string{"--show-current"}),
			git.subcommand == "rev-parse" && slices.Equal(words, []string{"--abbrev-ref", head}),
			git.subcommand == "symbolic-ref" && slices.Equal(words, []string{"--short", head}):
			return head, true // HEAD works in place of the branch's name, and stays correct after a switch
		}
		return "", false
	}
}

// gitCall is a call of git, split into the options before the subcommand, the subcommand, and its arguments.
type gitCall struct {
	globals    []shell.Option
	subcommand string
	args       []shell.Word
}

// parseGit reports false for any other program, and when the subcommand is not known until the command runs.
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
