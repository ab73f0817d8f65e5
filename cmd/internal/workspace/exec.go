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
	"fr/cmd/internal/worktree/running"
	"fr/state"
	"fr/state/safefs"
)

// Command is a command to run in a workspace. Its Dir is as the user gave it: relative to the worktree, absolute, or
// "". An empty Dir means the current folder if that is inside the worktree, and otherwise the worktree's root.
type Command = container.Command

// Exec runs a command and returns its exit code. Without a container, the
// command replaces this process, and Exec returns only if it could not start.
func (w Workspace) Exec(ctx context.Context, command Command) (int, error) {
	for _, entry := range command.Env {
		if name, _, assigns := strings.Cut(entry, "="); !assigns || name == "" {
			return 0, refusal.New(refusal.Usage, "--env %s is not of the form NAME=value", name).
				Then("give the value too; fr does not copy it from the host's environment")
		}
	}
	hold, err := w.acquireHold(ctx)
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
	_ = w.Runtime().Touch() // a failure only makes the workspace look idle for longer
	return code, err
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
