package harness

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/shell"
	"mvdan.cc/sh/v3/syntax"

	"fr/runner"
)

// ShellName is the name of the script that stands in for a harness's shell, and passes its arguments to `fr route`.
const ShellName = "fr-shell"

// Way is how a harness is made to hand its agent's commands to `fr route`.
type Way int

const (
	// NotRouted is for a harness that `fr run` does not start.
	NotRouted Way = iota
	// ByShell replaces its shell. Its permission rules go on seeing the command as the agent wrote it.
	ByShell
	// ByRewriting has a hook replace each command. fr must then apply the user's rules itself.
	ByRewriting
)

// Routing describes how a harness's commands reach the container.
type Routing struct {
	Way Way
	// Variable is the environment variable that names the replacement for its shell, if there is one.
	Variable string
	// OnPath is the name under which it looks on PATH for its shell, if nothing else can replace that.
	OnPath string
	// Installable means that its settings alone can route commands.
	Installable bool

	unwrap func(args []string) (ShellCall, error)
}

// ShellCall is what a harness wants of its shell.
type ShellCall struct {
	// Own means that this is not an agent's command, but a hook, a server or the like, which belongs on the host.
	Own bool
	// Line is the agent's command line.
	Line string
	// DirFile is where the harness looks for the folder in which a line that succeeded has ended, or "".
	DirFile string
	// JobsFile is where it looks for the ids of the host's processes that the line has left running, or "".
	JobsFile string
	// NoInput means that the harness never writes to the line's stdin.
	NoInput bool
	// Asked means that the harness has asked the operator about the line, if a hook told it to.
	Asked bool
	// OnHost is the command that the harness would have run without fr. It is empty if the call must never run there.
	OnHost []string
}

// ErrUnknownForm means that a harness called its shell in a way that fr does not know.
var ErrUnknownForm = errors.New("the harness called its shell in a form that fr does not know")

// Unwrap reads the arguments with which the harness called the stand-in for its shell, and its environment. With an error, OnHost is
// still set.
func (r Routing) Unwrap(args []string) (ShellCall, error) {
	if r.unwrap == nil {
		return ShellCall{}, ErrUnknownForm
	}
	return r.unwrap(args)
}

// ShowsInEnvironment reports whether IsInEffect can tell.
func (r Routing) ShowsInEnvironment() bool { return r.Variable != "" || r.OnPath != "" }

// IsInEffect reports whether the harness that is calling a hook uses fr's shell.
func (r Routing) IsInEffect() bool {
	path := os.Getenv(r.Variable)
	if r.OnPath != "" {
		path, _ = runner.Find(r.OnPath)
	}
	return path != "" && IsStandIn(path)
}

// IsStandIn reports whether a program is fr's stand-in for a shell, or a link to it.
func IsStandIn(path string) bool {
	target, _ := os.Readlink(path)
	return filepath.Base(cmp.Or(target, path)) == ShellName
}

func last(args []string) string { return strings.Join(args[max(0, len(args)-1):], "") }

// unwrapClaude reads `source SNAPSHOT && ... && eval 'LINE' </dev/null && pwd -P >| FILE`. Hooks, MCP servers and the status line come
// as they were typed, and only they get CLAUDE_PROJECT_DIR.
func unwrapClaude(args []string) (ShellCall, error) {
	text := last(args)
	if os.Getenv("CLAUDE_PROJECT_DIR") != "" && !strings.Contains(text, "pwd -P >|") && !strings.Contains(text, "/shell-snapshots/") {
		return ShellCall{Own: true, OnHost: []string{"/bin/sh", "-c", text}}, nil
	}
	call := ShellCall{NoInput: true, Asked: true, OnHost: []string{"bash", "-c", text}}
	if own := cmp.Or(os.Getenv("CLAUDE_CODE_SHELL"), os.Getenv("SHELL")); slices.Contains([]string{"bash", "zsh"}, filepath.Base(own)) {
		call.OnHost[0] = own
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil || len(args) != 1 || len(file.Stmts) == 0 {
		return call, ErrUnknownForm
	}
	before, report := cutLast(file.Stmts[len(file.Stmts)-1])
	_, eval := cutLast(before)
	words := literals(eval)
	if len(words) < 2 || words[0] != "eval" || !slices.Equal(literals(report), []string{"pwd", "-P"}) || len(report.Redirs) != 1 {
		return call, ErrUnknownForm
	}
	call.Line = strings.Join(words[1:], " ")
	if call.DirFile, err = expand.Literal(nil, report.Redirs[0].Word); err != nil {
		return call, ErrUnknownForm
	}
	return call, nil
}

// cutLast splits `BEFORE && END`. before is nil for any other statement.
func cutLast(statement *syntax.Stmt) (before, end *syntax.Stmt) {
	if statement != nil {
		if list, isBinary := statement.Cmd.(*syntax.BinaryCmd); isBinary && list.Op == syntax.AndStmt {
			return list.X, list.Y
		}
	}
	return nil, statement
}

// literals returns the words of a simple command without their quotes, or nil for any other statement.
func literals(statement *syntax.Stmt) []string {
	if statement == nil {
		return nil
	}
	call, simple := statement.Cmd.(*syntax.CallExpr)
	if !simple {
		return nil
	}
	words, _ := expand.Fields(nil, call.Args...) // it fails for a word that would run a command
	return words
}

// AskFlag marks a rewritten command about which Codex is to ask.
const AskFlag = "--ask"

// unwrapCodex reads the line to which fr's own hook has rewritten a command. That runs outside Codex's sandbox.
func unwrapCodex(args []string) (ShellCall, error) {
	if len(args) != 1 {
		return ShellCall{}, ErrUnknownForm
	}
	return ShellCall{Line: args[0]}, nil
}

// unwrapCopilot reads `--norc --noprofile -c LINE`. Hooks come in the same form, and so does a login shell that prints its variables.
func unwrapCopilot(args []string) (ShellCall, error) {
	call := ShellCall{NoInput: true, Asked: true, OnHost: append([]string{"bash"}, args...)}
	options, line := args[:max(0, len(args)-1)], last(args)
	if os.Getenv("COPILOT_AGENT_SESSION_ID") == "" {
		stdin, err := os.Stdin.Stat()
		call.Own = err == nil && stdin.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 // only a hook gets input
	}
	if slices.Equal(options, []string{"-l", "-c"}) && strings.HasPrefix(line, "printf %s '__copilot_login_env_snapshot_") {
		call.Own = true
	}
	if call.Line = line; !call.Own && !slices.Equal(options, []string{"--norc", "--noprofile", "-c"}) {
		return call, ErrUnknownForm
	}
	return call, nil
}

// unwrapGemini reads `-c 'shopt -u ...; WRAPPER'`. The stand-in is first on PATH, so every other use of bash comes here too.
func unwrapGemini(args []string) (ShellCall, error) {
	call := ShellCall{OnHost: append([]string{"bash"}, args...)}
	text := last(args)
	hasPrefix := strings.HasPrefix(text, "shopt -u ")
	if call.Own = os.Getenv("GEMINI_CLI_IN_SHELL") == "" && !hasPrefix; call.Own {
		return call, nil
	} else if len(args) != 2 || args[0] != "-c" || !hasPrefix {
		return call, ErrUnknownForm
	}
	_, text, _ = strings.Cut(text, "; ")
	if assignment, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(assignment, "_bgpids_file=") {
		if word, err := shell.Fields(assignment, nil); err == nil && len(word) == 1 {
			_, call.JobsFile, _ = strings.Cut(word[0], "=")
		}
	}
	for _, wrapper := range []struct{ start, end string }{
		{"\n  trap 'jobs -p > \"$_bgpids_file\"' EXIT\n", "\n)\n__code=$?"}, // an agent's command
		{"{\n", "\n}\n__code=$?"}, // one that the user typed after !
	} {
		_, rest, started := strings.Cut(text, wrapper.start)
		if end := strings.LastIndex(rest, wrapper.end); started && end >= 0 {
			call.Line = rest[:end]
			return call, nil
		}
	}
	if call.Line = text; strings.Contains(text, "__code") { // one from a custom command has no wrapper
		return call, ErrUnknownForm
	}
	return call, nil
}

// unwrapOpenCode reads `-c LINE`. A terminal that the user opens has the same shell.
func unwrapOpenCode(args []string) (ShellCall, error) {
	own := cmp.Or(os.Getenv("FR_OPENCODE_SHELL"), os.Getenv("SHELL"), "bash")
	call := ShellCall{NoInput: true, Own: os.Getenv("OPENCODE_TERMINAL") == "1", OnHost: append([]string{own}, args...)}
	if call.Line = last(args); !call.Own && (len(args) != 2 || args[0] != "-c") {
		return call, ErrUnknownForm
	}
	return call, nil
}
