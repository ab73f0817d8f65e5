package workspace

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"fr/cmd/internal/container"
	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/worktree/rescue"
	"fr/cmd/internal/worktree/running"
	"fr/devc"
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

// ownEnv returns the variables that tell a command its branch and its port.
func (m hostMode) ownEnv(ctx context.Context) ([]string, error) {
	port, err := ports.ForHost(ctx, m.Project.Home, m.Runtime())
	return container.CommandEnv(m.Record.Branch, []ports.Lease{{Port: devc.Port{Number: port}, Host: port}}), err
}

func (m hostMode) exec(ctx context.Context, command Command, hold *state.Hold) (int, error) {
	env, err := m.ownEnv(ctx)
	if err != nil {
		return 0, err
	}
	return m.execHere(ctx, command, env, hold)
}

// execHere replaces fr's process with the command, which inherits the hold, and so returns only if that fails. A command that is
// supervised, or a job, becomes fr's child instead. env has the variables that the command's own override.
func (m hostMode) execHere(ctx context.Context, command Command, env []string, hold *state.Hold) (int, error) {
	command.Env = slices.Concat(env, command.Env)
	local, err := m.local(command)
	if err != nil {
		return 0, err
	}
	if command.Supervised || command.Job != nil {
		return m.runChild(ctx, command, local)
	}
	if err := hold.KeepAcrossExec(); err != nil {
		return 0, err
	}
	note := m.notes().Begin(command.Args) // the command may close the hold's descriptor
	defer note.Forget()
	local.Env = runner.Environ(local.Env).With(note.Env())
	return 0, runner.Replace(ctx, local)
}

// runChild runs a command in a session of its own, and waits for it.
func (m hostMode) runChild(ctx context.Context, command Command, local runner.Command) (int, error) {
	local, err := local.Locate()
	if err != nil {
		return 0, err
	}
	child := runner.Foreground{
		Command: local, Stdout: command.Stdout, Stderr: command.Stderr, EndsWithContext: command.Supervised,
		Relay: func(sig syscall.Signal, process *runner.Process) { process.SignalGroup(sig) },
	}
	var note running.Note
	if command.Job != nil {
		note, child.Started = command.Job.Note(), command.Job.StartedOnHost
		child.Signals = []syscall.Signal{syscall.SIGINT, syscall.SIGTERM}
	} else {
		note = m.notes().BeginBesideOthers(command.Args)
		child.Started = func(leader runner.ProcessID) { note.Leader = leader }
		defer note.Forget()
	}
	child.Env = runner.Environ(child.Env).With(note.Env())
	exit, err := child.Run(ctx)
	if command.Supervised && ctx.Err() != nil {
		_, _ = note.HostTree(running.OwnSession)(ctx, syscall.SIGKILL) // for children that outlived the command
		return 0, context.Cause(ctx)
	}
	return exit.Code, err
}

// local describes a command for the runner. It refuses one whose folder does not exist.
func (m hostMode) local(command Command) (runner.Command, error) {
	dir := command.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(m.Record.Worktree, dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return runner.Command{}, refusal.New(refusal.NoFolder, "%s is not a folder", dir).
			Then("check --workdir, which is relative to the worktree")
	}
	return localCommand(dir, command.Args, command.Env), nil
}

func (m hostMode) checkStartable(_ context.Context, command Command) error {
	local, err := m.local(command)
	if err == nil {
		_, err = local.Locate()
	}
	return err
}

func (hostMode) jobTree(note running.Note, reach running.Reach) running.Tree {
	return note.HostTree(reach)
}

// localCommand describes a command that runs directly in dir, not through the engine. env holds extra NAME=value entries.
func localCommand(dir string, args, env []string) runner.Command {
	return runner.Command{Name: args[0], Args: args[1:], Dir: dir, Env: gitops.Environ().With("PWD=" + dir).With(env...)}
}

func (m hostMode) supervise(ctx context.Context, args []string, out io.Writer) (int, error) {
	env, err := m.ownEnv(ctx)
	if err != nil {
		return 0, err
	}
	note := m.notes().BeginInOwnSession(args)
	defer note.Forget()
	return SuperviseIn(ctx, m.Record.Worktree, args, out, append(env, note.Env())...)
}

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
	if ended, err := m.freeze(ctx, false); ended || err != nil {
		return Stopped, err
	}
	m.Project.Log.Noticef("nothing to stop: this workspace runs on the host")
	return NoContainer, nil
}

func (m hostMode) rebuild(context.Context, container.Options) (Outcome, error) {
	m.Project.Log.Noticef("nothing to rebuild: this workspace runs on the host")
	return NoContainer, nil
}

func (m hostMode) freeze(ctx context.Context, _ bool) (bool, error) {
	hadJobs, jobsErr := m.endJobs(ctx)
	ended, err := m.notes().EndOnHost(ctx)
	for _, command := range ended {
		m.Project.Log.Noticef("ended %s", command)
	}
	return hadJobs || len(ended) > 0, errors.Join(jobsErr, err)
}

func (hostMode) syncGit(context.Context, bool) error { return nil }

func (hostMode) collectWork(context.Context, bool) (rescue.Private, error) {
	return rescue.Private{}, nil
}

func (hostMode) removeContainers(context.Context) error { return nil }
