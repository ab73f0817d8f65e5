package route

import (
	"cmp"
	"context"
	"errors"
	"io"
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
	// startsJobs means that the line has a &. exited means that a part has ended its shell, and so the line.
	startsJobs, exited bool
}

// Run runs each part of a line in its place.
func (t Target) Run(ctx context.Context, sessionID string, line Line) (result Result, err error) {
	t.dropWorktreeFromPath()
	line.Dir = safefs.Destination("/", line.Dir)
	r := lineRun{Target: t, Line: line, guard: guard.Guard{Operator: t.Project.Operator, Session: sessionID, Dir: line.Dir}}
	var top string
	r.dir, top = t.start(line.Dir)
	parts, err := r.plan(ctx)
	switch {
	case err != nil:
	case len(parts) == 0:
		result.Code, err = r.inContainer(ctx, line.Text, line.Stdin, line.Stdout)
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
	file, err := shell.Parse(r.Text)
	if err != nil {
		return nil, nil //nolint:nilerr // the container's shell says what is wrong
	}
	r.startsJobs = contains(file, startsJob)
	parts, err := split(file, func(statement *syntax.Stmt) bool {
		calls, _ := r.guard.CallsIn(ctx, []*syntax.Stmt{statement}, r.Dir) // what can't be followed runs in the container
		return slices.ContainsFunc(calls, isHostCall)
	})
	if len(parts) == 1 && !parts[0][0].onHost {
		return nil, err
	}
	return parts, err
}

func (r *lineRun) runParts(ctx context.Context, parts []part) (code int, err error) {
	if len(parts) > 1 && r.Stdin != nil && term.IsTerminal(int(r.Stdin.Fd())) {
		r.Stdin = nil // on a terminal, a part could not report its last folder
	}
	for i, p := range parts {
		switch p = p.remaining(code); {
		case len(p) == 0:
		case p[0].reader != nil:
			code, err = r.pipe(ctx, p, code)
		case p[0].onHost:
			code, err = r.onHost(ctx, p, code, r.Stdout)
		default:
			code, err = r.inContainer(ctx, p.script(code), r.Stdin, r.Stdout)
		}
		if refused, ok := errors.AsType[*refusal.Error](err); ok && i > 0 {
			refused.Details = append(refused.Details, "the commands before it on the line have run")
		}
		if err = cmp.Or(err, context.Cause(ctx)); err != nil || r.exited {
			break
		}
	}
	return code, err
}

// pipe runs a step on the host to its end, and then gives its output to its reader in the container.
func (r *lineRun) pipe(ctx context.Context, p part, code int) (int, error) {
	output, err := os.CreateTemp("", "fr-pipe-")
	if err != nil {
		return 0, err
	}
	defer output.Close()
	if err := os.Remove(output.Name()); err != nil {
		return 0, err
	}
	if _, err := r.onHost(ctx, p, code, output); err != nil {
		return 0, err
	} else if _, err := output.Seek(0, io.SeekStart); err != nil {
		return 0, err
	}
	return r.inContainer(ctx, "( "+source(p[0].reader)+"\n)", output, r.Stdout)
}

func (r *lineRun) inContainer(ctx context.Context, text string, stdin, stdout *os.File) (int, error) {
	line := devc.Line{Drained: r.startsJobs}
	code, err := r.ExecLine(ctx, workspace.Command{
		Args: []string{text}, Line: &line, Dir: r.dir, Env: unattended, Stdin: stdin, Stdout: stdout, Stderr: r.Stderr,
	})
	if r.exited = line.EndDir == ""; r.exited {
		return code, err
	}
	r.dir = line.EndDir
	if name, inside := safefs.Within(r.Root, line.EndDir); inside {
		r.dir = name
	}
	return code, err
}

// onHost checks and runs a part that follows a command with that exit code.
func (r *lineRun) onHost(ctx context.Context, p part, code int, stdout *os.File) (int, error) {
	dir := r.dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.Record.Worktree, dir)
	}
	calls, err := r.guard.CallsIn(ctx, p.statements(), dir)
	if err != nil {
		return 0, refusal.New(refusal.NotRouted, "fr can't follow a command that must run on the host: %v", err).Then("simplify it")
	}
	if dir != r.Record.RepoRoot && !r.isOwnCheckout(dir) {
		if !slices.ContainsFunc(calls, func(call shell.Call) bool { return isHostCall(call) && call.Program() != "git" }) {
			return r.inContainer(ctx, p.script(code), r.Stdin, stdout) // the repository is one of the container's own
		}
		return 0, refusal.New(refusal.NotRouted, "fr and the forge clients run on the host, and only in the workspace's own checkout").
			Then("run the command in %s", r.Record.Worktree)
	}
	if err := r.checkHostCalls(ctx, calls); err != nil {
		return 0, err
	}
	env, err := r.HostEnviron(ctx, anyHas(calls, "push create"))
	if err != nil {
		return 0, err
	}
	bash := runner.Command{
		Name: "bash", Args: []string{"-c", p.script(code)}, Dir: dir, Prompts: true,
		Env: env.Without("BASH_ENV").With(unattended...).With("PWD=" + dir),
	}
	if r.Stdin != nil {
		bash.Stdin = r.Stdin
	}
	exit, err := runner.Foreground{Command: bash, Stdout: stdout, Stderr: r.Stderr}.Run(ctx)
	if err == nil && anyHas(calls, "fetch pull") { // the container sees the rest at the start of its next command
		err = r.ShowFetchHead(ctx)
	}
	return exit.Code, err
}

// checkHostCalls also brings the container's commits to the host, since the guards and the calls themselves must see them.
func (r *lineRun) checkHostCalls(ctx context.Context, calls []shell.Call) error {
	for _, call := range calls {
		if err := r.checkHostCall(ctx, r.guard, call); err != nil {
			return err
		}
	}
	if !anyHas(calls, "push pull create") {
		r.SyncGitOrWarn(ctx)
	} else if err := r.SyncGit(ctx); err != nil {
		return err
	}
	verdict := r.guard.Pushes(ctx, calls)
	if verdict.Action == guard.Pass && !r.AskedOperator {
		verdict = r.guard.OperatorsOnly(ctx, calls)
	}
	if verdict.Action != guard.Pass {
		return refusal.New(refusal.NotRouted, "%s", strings.TrimPrefix(verdict.Reason, "fr: "))
	}
	return nil
}

// anyHas reports whether a call of git or of a forge client has one of the space-separated words. To create a PR, a client may push.
func anyHas(calls []shell.Call, words string) bool {
	return slices.ContainsFunc(calls, func(call shell.Call) bool {
		return isHostCall(call) && call.Program() != "fr" &&
			slices.ContainsFunc(call.Args, func(word shell.Word) bool { return shell.InList(word.Text, words) })
	})
}

// dropWorktreeFromPath keeps fr, and a part on the host, from finding a program that the container has written.
func (t Target) dropWorktreeFromPath() {
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		_, inWorktree := safefs.Within(t.Record.Worktree, folder)
		return inWorktree || !filepath.IsAbs(folder)
	})
	_ = os.Setenv("PATH", strings.Join(path, string(filepath.ListSeparator))) // it fails only for a null byte
}
