package workspace

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"fr/cmd/internal/container"
	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/worktree/rescue"
	"fr/cmd/internal/worktree/running"
	"fr/gitops"
	"fr/runner"
	"fr/state"
)

// hostMode runs commands on the host, in the worktree.
type hostMode struct{ ownedWorktree }

func (m hostMode) create(ctx context.Context, request Request) error {
	return m.createWorktree(ctx, request, state.ModeHost, func(branch.Plan) (string, error) { return state.ProfileHost, nil })
}

func (m hostMode) provision(ctx context.Context, _ container.Options) error {
	_, err := ports.ForHost(ctx, m.Project.Home, m.Runtime())
	return err
}

func (m hostMode) exec(ctx context.Context, command Command, hold *state.Hold) (int, error) {
	port, err := ports.ForHost(ctx, m.Project.Home, m.Runtime())
	if err != nil {
		return 0, err
	}
	command.Env = append([]string{"FR_PORT=" + strconv.Itoa(port)}, command.Env...)
	return m.replaceProcess(ctx, command, hold)
}

// replaceProcess replaces fr's process with the command, which inherits the hold. It returns only if that fails.
func (m hostMode) replaceProcess(ctx context.Context, command Command, hold *state.Hold) (int, error) {
	dir := command.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(m.Record.Worktree, dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return 0, refusal.New(refusal.NoFolder, "%s is not a folder", dir).Then("check --workdir, which is relative to the worktree")
	}
	if err := hold.KeepAcrossExec(); err != nil {
		return 0, err
	}
	note := m.notes().Begin(command.Args) // the command may close the hold's descriptor
	defer note.Forget()
	return 0, runner.Replace(ctx, localCommand(dir, command.Args, append(command.Env, note.Env())))
}

// localCommand describes a command that runs directly in dir, not through the engine. env holds extra NAME=value entries.
func localCommand(dir string, args, env []string) runner.Command {
	return runner.Command{Name: args[0], Args: args[1:], Dir: dir, Env: gitops.Environ().With("PWD=" + dir).With(env...)}
}

func (m hostMode) supervise(ctx context.Context, args []string, out io.Writer) (int, error) {
	port, err := ports.ForHost(ctx, m.Project.Home, m.Runtime())
	if err != nil {
		return 0, err
	}
	note := m.notes().BeginInOwnSession(args)
	defer note.Forget()
	return SuperviseIn(ctx, m.Record.Worktree, args, out, "FR_PORT="+strconv.Itoa(port), note.Env())
}

func (m hostMode) notes() running.Notes { return running.In(m.Runtime()) }

func (m hostMode) commands(context.Context) ([]running.Command, error) {
	return m.notes().List(func(running.Note) (bool, error) { return false, nil })
}

func (hostMode) shell() []string { return []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh")} }

func (m hostMode) editorCommand(_ context.Context, editor string, _ bool) ([]string, error) {
	return []string{editor, m.Record.Worktree}, nil
}

func (hostMode) secretsToMask() ([]string, error) { return nil, nil }

func (hostMode) inspect(_ context.Context, status *Status, _ *container.Inventory) {
	status.Container = ContainerNone
}

func (m hostMode) restart(context.Context, bool) (Outcome, error) {
	return "", refusal.New(refusal.WrongMode, "the workspace of %s runs on the host, and has no container to restart", m.Record.Branch).
		Then("end its commands with `%s`, or stop the processes that run in %s with kill", m.CommandLine("stop"), m.Record.Worktree)
}

func (m hostMode) stop(ctx context.Context) (Outcome, error) {
	if ended, err := m.freeze(ctx); ended || err != nil {
		return Stopped, err
	}
	m.Project.Log.Noticef("nothing to stop: this workspace runs on the host")
	return NoContainer, nil
}

func (m hostMode) rebuild(context.Context, container.Options) (Outcome, error) {
	m.Project.Log.Noticef("nothing to rebuild: this workspace runs on the host")
	return NoContainer, nil
}

func (m hostMode) freeze(ctx context.Context) (bool, error) {
	ended, err := m.notes().EndOnHost(ctx)
	for _, command := range ended {
		m.Project.Log.Noticef("ended %s", command)
	}
	return len(ended) > 0, err
}

func (hostMode) syncGit(context.Context, bool) error { return nil }

func (hostMode) collectWork(context.Context, bool) (rescue.Private, error) {
	return rescue.Private{}, nil
}

func (hostMode) removeContainers(context.Context) error { return nil }
