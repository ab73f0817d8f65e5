package container

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"

	"fr/cmd/internal/refusal"
	"fr/devc"
	"fr/runner"
)

// Command is a command to run in the container.
type Command struct {
	Args []string
	// Dir is relative to the worktree, or an absolute path in the container.
	Dir string
	// Env is further NAME=value entries.
	Env []string
	// RefreshEnv asks the login shell for its environment again first.
	RefreshEnv            bool
	Stdin, Stdout, Stderr *os.File
	// Supervised has the command and its children end when the context does.
	Supervised bool
}

// Exec runs a command and returns its exit code. It resumes the container if
// need be, and only then takes the workspace's lock, through lock.
func (c Container) Exec(ctx context.Context, command Command, lock func() (release func(), err error)) (int, error) {
	m, err := c.loadState()
	if err != nil {
		return 0, err
	}
	if m.Phase == ready && !command.RefreshEnv {
		if code, err := c.run(ctx, m, command); !errors.Is(err, devc.ErrNotRunning) {
			return code, err
		}
	}
	// Twice, since the engine finishes a stop even after the fr that asked for it was killed.
	for range 2 {
		release, err := lock()
		if err != nil {
			return 0, err
		}
		m, err = c.wake(ctx, command.RefreshEnv)
		if release(); err != nil {
			return 0, err
		}
		if code, err := c.run(ctx, m, command); !errors.Is(err, devc.ErrNotRunning) {
			return code, err
		}
	}
	return 0, c.stoppedAtStart()
}

func (c Container) stoppedAtStart() error {
	return refusal.New(refusal.ToolFailed, "the container of %s stopped as the command was starting; none of it ran", c.Branch).
		Then("run the command again; if it keeps stopping, run `%s`", c.command("rebuild"))
}

func (c Container) run(ctx context.Context, m containerState, command Command) (int, error) {
	exec := devc.Exec{
		Login: c.login(m), Dir: command.Dir, Args: command.Args,
		Stdin: command.Stdin, Stdout: command.Stdout, Stderr: command.Stderr, Supervised: command.Supervised,
	}
	if !path.IsAbs(exec.Dir) {
		exec.Dir = path.Join(m.Root, filepath.ToSlash(exec.Dir))
	}
	if err := m.environment(&exec, command.Env); err != nil {
		return 0, err
	}
	if !m.PlainGit {
		stale := func(err error) { c.Project.Log.Warnf("git in the container may see old branches: %v", err) }
		if err := c.GitDir().Refresh(ctx); err != nil {
			stale(err)
		} else {
			defer c.GitDir().Watch(ctx, stale)()
		}
	}
	code, err := exec.Run(ctx)
	// Not tried again, since Docker may have read the command's input and written to its output.
	if _, failed := errors.AsType[*runner.Failure](err); failed && c.isStopping(ctx, m) {
		return 0, c.stoppedAtStart()
	}
	return code, err
}

func (c Container) isStopping(ctx context.Context, m containerState) bool {
	if now, err := c.loadState(); err == nil && now.Phase != m.Phase {
		return true
	}
	details, err := c.Project.Engine.Inspect(ctx, m.ContainerID)
	return err == nil && !details.State.Running
}

// Masks returns the texts to hide in a log of a command's output.
func (c Container) Masks() ([]string, error) {
	m, err := c.loadState()
	if err != nil {
		return nil, err
	}
	values, err := m.secrets()
	return values.Masks(), err
}

// Script runs a short shell script as a command would run, in a container that is running.
func (c Container) Script(ctx context.Context, script string, args ...string) (string, error) {
	m, err := c.loadState()
	if err != nil {
		return "", err
	}
	if m.ContainerID == "" {
		return "", devc.ErrNotRunning
	}
	exec := devc.Exec{Login: c.login(m), Dir: m.Root, Args: append([]string{"/bin/sh", "-c", script, "fr"}, args...)}
	if err := m.environment(&exec, nil); err != nil {
		return "", err
	}
	return exec.Capture(ctx)
}
