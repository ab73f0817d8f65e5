package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"fr/cmd/internal/workspace"
)

// changeContainer calls apply on the selected workspace, and prints the outcome as the result line of the command verb.
func (f workspaceFlags) changeContainer(a *app, verb string, apply func(workspace.Workspace) (workspace.Outcome, error)) error {
	w, err := f.ProvideWorkspace(a)
	if err != nil {
		return err
	}
	outcome, err := apply(w)
	if err != nil {
		return err
	}
	return a.printf("isolation %s: %s %s", verb, w.Record.Branch, outcome)
}

type restartCmd struct {
	branchArg
	workspaceFlags
	Force bool `help:"Kill the container instead of asking it to stop."`
}

func (restartCmd) Help() string {
	return examples("Jobs are ended, and are not started again.", "fr restart feat/login")
}

func (c restartCmd) Run(a *app) error {
	return c.changeContainer(a, "restart", func(w workspace.Workspace) (workspace.Outcome, error) { return w.Restart(a.ctx, c.Force) })
}

type rebuildCmd struct {
	branchArg
	workspaceFlags
	NoCache bool `help:"Build the image without using the cache."`
	Yes     bool `help:"Approve a profile that asks for new access to the host. For the operator only."`
}

func (rebuildCmd) Help() string {
	return examples("The worktree is kept. What was installed in the container is lost, and its jobs end.", "fr rebuild --no-cache")
}

func (c rebuildCmd) Run(a *app) error {
	return c.changeContainer(a, "rebuild", func(w workspace.Workspace) (workspace.Outcome, error) {
		return w.Rebuild(a.ctx, c.NoCache, c.Yes)
	})
}

// idleTime is a duration flag that also accepts days, such as 3d, because status shows ages in days.
type idleTime struct {
	length time.Duration
	typed  string
}

func (t *idleTime) UnmarshalText(text []byte) (err error) {
	t.typed = string(text)
	inHours := t.typed
	if number, inDays := strings.CutSuffix(t.typed, "d"); inDays {
		if days, err := strconv.ParseFloat(number, 64); err == nil {
			inHours = fmt.Sprintf("%fh", 24*days)
		}
	}
	if t.length, err = time.ParseDuration(inHours); err != nil || t.length < 0 {
		return fmt.Errorf("%q is not a length of time, such as 30m, 2h or 3d", t.typed)
	}
	return nil
}

type stopCmd struct {
	branchArg
	workspaceFlags
	Idle *idleTime `placeholder:"DURATION" help:"Stop every container that has had no exec and no edit for this long."`
}

func (stopCmd) Help() string {
	return examples("Jobs are ended. --idle spares a workspace that runs a job or a command, and applies to all repositories unless "+
		"--repo or --branch is given.",
		"fr stop feat/login", "fr stop --idle 2h")
}

func (c stopCmd) Run(a *app) error {
	if c.Idle == nil {
		return c.changeContainer(a, "stop", func(w workspace.Workspace) (workspace.Outcome, error) { return w.Stop(a.ctx) })
	}
	workspaces, err := c.list(a, c.Repo == "" && c.Branch == "")
	if err != nil {
		return err
	}
	stopped, err := workspace.StopIdle(a.ctx, workspaces, c.Idle.length)
	for _, branch := range stopped {
		err = errors.Join(err, a.printf("isolation stop: %s %s", branch, workspace.Stopped))
	}
	if err == nil && len(stopped) == 0 {
		a.log.Noticef("no running container has been idle for %s", c.Idle.typed)
	}
	return err
}
