package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace/session"
	"fr/state"
	"fr/state/safefs"
)

// Command is a command to run in a workspace. Its Dir is as the user gave it:
// relative to the worktree, absolute, or "" for the counterpart of the current folder.
type Command = container.Command

// Exec runs a command and returns its exit code. Without a container, the
// command replaces this process, and Exec returns only if it could not start.
func (w Workspace) Exec(ctx context.Context, command Command) (int, error) {
	for _, entry := range command.Env {
		if name, _, assigns := strings.Cut(entry, "="); !assigns || name == "" {
			return 0, refusal.New(refusal.Usage, "--env %s is not of the form NAME=value", name).Then("give the value too; none is taken from the host")
		}
	}
	hold, err := w.hold(ctx)
	if err != nil {
		return 0, err
	}
	defer hold.Release()
	if calling := session.Current(); calling.ID != "" && !w.Record.Holds(calling.ID) {
		if _, err := session.Bind(ctx, w.Project.Home, w.Project.Git.CommonDir, w.Record.Branch, calling); err != nil {
			w.Project.Log.Warnf("the session was not bound to this workspace: %v", err)
		}
	}
	command.Dir = w.workdir(command.Dir)
	code, err := w.mode().exec(ctx, command, hold)
	_ = w.Runtime().Touch() // only the idle time would be off
	return code, err
}

// hold marks the workspace as running a command. It waits out a teardown, which may yet be refused.
func (w *Workspace) hold(ctx context.Context) (*state.Hold, error) {
	if err := w.CheckOwner(); err != nil {
		return nil, err
	}
	hold, err := w.Runtime().Use()
	if errors.Is(err, state.ErrInUse) || (err == nil && w.Record.Pending) {
		if hold != nil {
			hold.Release()
		}
		_, err = w.locked(ctx, func(now Workspace) (_ Outcome, err error) {
			*w = now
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

// workdir returns a path relative to the worktree wherever it lies in it.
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

// Shell is the command for an interactive shell in the workspace.
func (w Workspace) Shell() []string { return w.mode().shell() }

// SecretsToMask returns the texts to hide in a log of a command's output.
func (w Workspace) SecretsToMask() ([]string, error) { return w.mode().secretsToMask() }
