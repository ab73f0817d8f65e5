package route

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"
	"mvdan.cc/sh/v3/syntax"

	"fr/cmd/internal/agent/guard"
	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/devc"
	"fr/runner"
	"fr/state/safefs"
)

// unattended keeps a command from waiting for someone to page through its output or to edit a message.
var unattended = []string{"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0"}

// Line is a command line of an agent.
type Line struct {
	Text string
	// Dir is the absolute folder on the host in which the harness started it.
	Dir string
	// Stdin is nil if the line gets no input.
	Stdin, Stdout, Stderr *os.File
	// AskedOperator means that the harness has asked about the commands that are the operator's. Otherwise they are refused.
	AskedOperator bool
}

// Result is how a line ended.
type Result struct {
	Code int
	// Dir is the folder on the host in which the agent's next line is to start.
	Dir string
}

// lineRun is a line on its way through its parts.
type lineRun struct {
	Target
	Line
	guard guard.Guard
	// dir is the current folder, as a workspace.Command has it.
	dir string
}

// Run runs each part of a line in its place.
func (t Target) Run(ctx context.Context, sessionID string, line Line) (result Result, err error) {
	dropFromPath(func(folder string) bool { // neither fr nor a part on the host may find a program that the container has written
		_, inWorktree := safefs.Within(t.Record.Worktree, folder)
		return inWorktree || !filepath.IsAbs(folder)
	})
	line.Dir = safefs.Destination("/", line.Dir)
	r := lineRun{Target: t, Line: line, guard: guard.Guard{Operator: t.Project.Operator, Session: sessionID, Dir: line.Dir}}
	var top string
	r.dir, top = t.start(line.Dir)
	parts, err := r.plan(ctx)
	switch {
	case err != nil:
	case !slices.ContainsFunc(parts, func(p part) bool { return p.onHost }):
		result.Code, err = r.inContainer(ctx, line.Text)
	default:
		result.Code, err = r.runParts(ctx, parts)
	}
	result.Dir = line.Dir
	if info, err := os.Stat(filepath.Join(top, r.dir)); err == nil && info.IsDir() && !filepath.IsAbs(r.dir) {
		result.Dir = filepath.Join(top, r.dir)
	}
	return result, err
}

// plan returns no parts for a line that is all the container's.
func (r *lineRun) plan(ctx context.Context) ([]part, error) {
	if !slices.ContainsFunc([]string{"fr", "gh", "git", "glab", "tea"}, func(name string) bool { return strings.Contains(r.Text, name) }) {
		return nil, nil
	}
	file, err := shell.Parse(r.Text)
	if err != nil {
		return nil, nil //nolint:nilerr // the container's shell says what is wrong
	}
	return split(file, func(statement *syntax.Stmt) bool {
		calls, _ := r.guard.CallsIn(ctx, []*syntax.Stmt{statement}, r.Dir) // what can't be followed runs in the container
		return slices.ContainsFunc(calls, isHostCall)
	})
}

func (r *lineRun) runParts(ctx context.Context, parts []part) (code int, err error) {
	if len(parts) > 1 && r.Stdin != nil && term.IsTerminal(int(r.Stdin.Fd())) {
		r.Stdin = nil // on a terminal, a part could not report its last folder
	}
	for _, p := range parts {
		steps := p.remaining(code)
		switch {
		case len(steps) == 0:
		case p.onHost:
			code, err = r.onHost(ctx, steps, code)
		default:
			code, err = r.inContainer(ctx, script(steps, code))
		}
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			break
		}
	}
	return code, err
}

func (r *lineRun) inContainer(ctx context.Context, text string) (int, error) {
	line := devc.Line{Drained: strings.Contains(strings.NewReplacer("&&", "", ">&", "", "&>", "").Replace(text), "&")}
	code, err := r.ExecLine(ctx, workspace.Command{
		Args: []string{text}, Line: &line, Dir: r.dir, Env: unattended, Stdin: r.Stdin, Stdout: r.Stdout, Stderr: r.Stderr,
	})
	if name, inside := safefs.Within(r.Root, line.EndDir); inside && line.EndDir != "" {
		r.dir = name
	} else if line.EndDir != "" {
		r.dir = line.EndDir
	}
	return code, err
}

// onHost checks and runs steps that follow a command with that exit code.
func (r *lineRun) onHost(ctx context.Context, steps []step, code int) (int, error) {
	dir := r.dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.Record.Worktree, dir)
	}
	calls, err := r.guard.CallsIn(ctx, statements(steps), dir)
	if err != nil {
		return 0, refuseMix("fr must follow the command, and can't: %v", err)
	}
	if dir != r.Record.RepoRoot && !r.isOwnCheckout(dir) {
		if !slices.ContainsFunc(calls, func(call shell.Call) bool { return isHostCall(call) && call.Program() != "git" }) {
			return r.inContainer(ctx, script(steps, code)) // the repository is one of the container's own
		}
		return 0, refusal.New(refusal.NotRouted, "fr and the forge clients run on the host, and only in the workspace's own checkout").
			Then("run the command in %s", r.Record.Worktree)
	}
	for _, call := range calls {
		if err := r.checkHostCall(r.guard, call); err != nil {
			return 0, err
		}
	}
	r.SyncGitOrWarn(ctx)
	verdict := r.guard.Pushes(ctx, calls)
	if verdict.Action == guard.Pass && !r.AskedOperator {
		verdict = r.guard.OperatorsOnly(ctx, calls)
	}
	if verdict.Action != guard.Pass {
		return 0, refusal.New(refusal.NotRouted, "%s", strings.TrimPrefix(verdict.Reason, "fr: "))
	}
	env, err := r.HostEnviron(ctx, slices.ContainsFunc(calls, mayPush))
	if err != nil {
		return 0, err
	}
	// The container sees what was fetched or pulled at the start of its next command.
	exit, err := runner.Foreground{Stdout: r.Stdout, Stderr: r.Stderr, Command: r.hostShell(script(steps, code), dir, env)}.Run(ctx)
	return exit.Code, err
}

func mayPush(call shell.Call) bool {
	return isHostCall(call) && slices.ContainsFunc(call.Args, func(word shell.Word) bool { return isOneOf(word.Text, "push create") })
}

// hostShell returns the command for a script on the host.
func (r *lineRun) hostShell(text, dir string, env runner.Environ) runner.Command {
	command := runner.Command{
		Name: "bash", Args: []string{"-c", text}, Dir: dir, Prompts: true,
		Env: env.Without("BASH_ENV").With(unattended...).With("PWD=" + dir),
	}
	if r.Stdin != nil {
		command.Stdin = r.Stdin
	}
	return command
}

func dropFromPath(unwanted func(folder string) bool) {
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), unwanted)
	_ = os.Setenv("PATH", strings.Join(path, string(filepath.ListSeparator))) // it fails only for a null byte
}
