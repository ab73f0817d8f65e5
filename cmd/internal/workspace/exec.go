package workspace

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace/session"
	"fr/cmd/internal/worktree/running"
	"fr/devc"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// Command is a command to run in a workspace. Its Dir is as the user gave it: relative to the worktree, absolute, or
// "". An empty Dir means the current folder if that is inside the worktree, and otherwise the worktree's root.
type Command = container.Command

// Exec runs a command and returns its exit code. Without a container, the
// command replaces this process, and Exec returns only if it could not start.
func (w Workspace) Exec(ctx context.Context, command Command) (int, error) {
	return w.execute(ctx, command, true)
}

// ExecLine runs a command that has a Line, in a workspace that has a container. It binds no session.
func (w Workspace) ExecLine(ctx context.Context, command Command) (int, error) {
	command.Supervised = true
	return w.execute(ctx, command, false)
}

// ExecTo runs a command without input, as a child of this process, and returns its exit code. When ctx ends, so do the command and its
// children. Several may run at once, and none binds the calling session.
func (w Workspace) ExecTo(ctx context.Context, command Command, stdout, stderr io.Writer) (int, error) {
	command.Supervised = true
	return withOutput(command, stdout, stderr, func(command Command) (int, error) { return w.execute(ctx, command, false) })
}

// withOutput calls run with a command that has no input, and whose output is copied to the writers. If stderr is nil, both streams go to
// stdout, in their order.
func withOutput(command Command, stdout, stderr io.Writer, run func(Command) (int, error)) (code int, err error) {
	command.Stdin = nil
	var finishOut, finishErr func() error
	if command.Stdout, finishOut, err = runner.PipeTo(stdout); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, finishOut()) }()
	command.Stderr = command.Stdout
	if stderr != nil {
		if command.Stderr, finishErr, err = runner.PipeTo(stderr); err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, finishErr()) }()
	}
	return run(command)
}

// CheckEnv refuses an entry of a Command's Env that is not of the form NAME=value.
func CheckEnv(env []string) error {
	for _, entry := range env {
		if name, _, assigns := strings.Cut(entry, "="); !assigns || name == "" {
			return refusal.New(refusal.Usage, "--env %s is not of the form NAME=value", name).
				Then("give the value too; fr does not copy it from the host's environment")
		}
	}
	return nil
}

func (w Workspace) execute(ctx context.Context, command Command, bind bool) (int, error) {
	if err := CheckEnv(command.Env); err != nil {
		return 0, err
	}
	if command.Service != "" && !w.mayHaveServices() {
		return 0, w.refuseService()
	}
	hold, err := w.acquireHold(ctx)
	if err != nil {
		return 0, err
	}
	defer hold.Release()
	if bind {
		w.BindCaller(ctx)
	}
	if command.Service == "" {
		command.Dir = w.workdir(command.Dir)
	}
	code, err := w.mode().exec(ctx, command, hold)
	_ = w.Runtime().Touch() // a failure only makes the workspace look idle for longer
	return code, err
}

// Hold keeps the workspace from being removed while this fr runs a program for it on the host.
func (w Workspace) Hold(ctx context.Context) (*state.Hold, error) { return w.acquireHold(ctx) }

// BindCaller binds the calling session, if there is one, to the workspace. A failure is only a warning.
func (w Workspace) BindCaller(ctx context.Context) {
	if calling := session.Current(); calling.ID != "" && !w.Record.Holds(calling.ID) {
		if _, err := session.Bind(ctx, w.Project.Home, w.Project.Git.CommonDir, w.Record.Branch, calling); err != nil {
			w.Project.Log.Warnf("the session was not bound to this workspace: %v", err)
		}
	}
}

// ServiceLogs prints the output of one of the workspace's Compose services.
func (w Workspace) ServiceLogs(ctx context.Context, service string, options devc.LogOptions, stdout, stderr io.Writer) error {
	if !w.mayHaveServices() {
		return w.refuseService()
	}
	if err := w.CheckOwner(); err != nil {
		return err
	}
	return w.container().ServiceLogs(ctx, service, options, stdout, stderr)
}

// Services lists the workspace's Compose services.
func (w Workspace) Services(ctx context.Context) ([]string, error) {
	if !w.mayHaveServices() {
		return nil, nil
	}
	group, err := w.container().Group(ctx)
	return group.Services(), err
}

func (w Workspace) mayHaveServices() bool { return w.hasContainer() && !w.isOnCluster() }

func (w Workspace) refuseService() error {
	why := "has no container of fr's"
	if w.isOnCluster() {
		why = "has a pod"
	}
	return refusal.New(refusal.WrongMode, "the workspace of %s %s, and so no Compose services", w.Record.Branch, why).
		Then("leave out --service")
}

// acquireHold marks the workspace as running a command, which keeps down and gc from removing it. If a removal or an up
// is in progress, it waits for the workspace's lock and tries again, because the removal may be refused.
func (w *Workspace) acquireHold(ctx context.Context) (*state.Hold, error) {
	if err := w.CheckOwner(); err != nil {
		return nil, err
	}
	hold, err := w.Runtime().Use()
	if errors.Is(err, state.ErrInUse) || (err == nil && w.Record.Pending) {
		if hold != nil {
			hold.Release()
		}
		_, err = w.locked(ctx, func(current Workspace) (_ Outcome, err error) {
			*w = current
			hold, err = w.Runtime().Use()
			return "", err
		})
	}
	if err != nil {
		return nil, err
	}
	if err := w.CheckReady(); err != nil {
		hold.Release()
		return nil, err
	}
	return hold, nil
}

// workdir resolves a Command's Dir. A folder inside the worktree is made relative to it; any other is returned
// unchanged.
func (w Workspace) workdir(dir string) string {
	switch {
	case dir == "":
		cwd, _ := repo.RealDir(".")
		if relative, inside := safefs.Within(w.Record.Worktree, cwd); inside {
			return relative
		}
		return "."
	case filepath.IsAbs(dir):
		if relative, inside := safefs.Within(w.Record.Worktree, safefs.RealPath(dir)); inside {
			return relative
		}
	}
	return dir
}

// Commands lists the commands that fr started in the workspace and that are still running, even if that fr is gone.
func (w Workspace) Commands(ctx context.Context) ([]running.Command, error) {
	return w.mode().commands(ctx)
}

// Shell returns the command for an interactive shell in the workspace.
func (w Workspace) Shell() []string { return w.mode().shell() }

// SecretsToMask returns the texts to hide in a log of a command's output.
func (w Workspace) SecretsToMask() ([]string, error) { return w.mode().secretsToMask() }
