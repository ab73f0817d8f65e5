package cli

import (
	"errors"
	"slices"
	"time"

	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/state"
)

// change applies a container verb to the selected workspace, and prints its one line.
func (f workspaceFlags) change(a *app, verb string, apply func(workspace.Workspace) (workspace.Outcome, error)) error {
	w, err := f.find(a)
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
	workspaceFlags
	Force bool `help:"Kill the container instead of asking it to stop."`
}

func (restartCmd) Help() string { return examples("", "fr isolation restart --branch feat/login") }

func (c restartCmd) Run(a *app) error {
	return c.change(a, "restart", func(w workspace.Workspace) (workspace.Outcome, error) { return w.Restart(a.ctx, c.Force) })
}

type rebuildCmd struct {
	workspaceFlags
	NoCache bool `help:"Build the image from nothing."`
	Yes     bool `help:"Approve a profile that reaches the host in new ways. For the operator only."`
}

func (rebuildCmd) Help() string {
	return examples("The worktree is kept. What was installed in the container is lost.", "fr isolation rebuild --no-cache")
}

func (c rebuildCmd) Run(a *app) error {
	return c.change(a, "rebuild", func(w workspace.Workspace) (workspace.Outcome, error) { return w.Rebuild(a.ctx, c.NoCache, c.Yes) })
}

type stopCmd struct {
	workspaceFlags
	Idle *time.Duration `placeholder:"DURATION" help:"Stop every container that has had no exec for this long, in all repositories unless --repo or --branch is given."`
}

func (stopCmd) Help() string {
	return examples("", "fr isolation stop --branch feat/login", "fr isolation stop --idle 2h")
}

func (c stopCmd) Run(a *app) error {
	if c.Idle == nil {
		return c.change(a, "stop", func(w workspace.Workspace) (workspace.Outcome, error) { return w.Stop(a.ctx) })
	} else if *c.Idle < 0 {
		return refusal.New(refusal.Usage, "--idle %s is negative", c.Idle).Then("give a time such as 30m or 2h")
	}
	workspaces, err := c.list(a, c.Repo == "" && c.Branch == "")
	if err != nil {
		return err
	}
	workspaces = slices.DeleteFunc(workspaces, func(w workspace.Workspace) bool {
		return w.Record.Target != state.TargetDevcontainer || w.Ours() != nil
	})
	outcomes, failure := iter.MapErr(workspaces, func(w *workspace.Workspace) (workspace.Outcome, error) { return w.StopIfIdle(a.ctx, *c.Idle) })
	for i, outcome := range outcomes {
		if outcome == workspace.Stopped {
			failure = errors.Join(failure, a.printf("isolation stop: %s %s", workspaces[i].Record.Branch, outcome))
		}
	}
	if failure == nil && !slices.Contains(outcomes, workspace.Stopped) {
		a.notes.Noticef("no running container has been idle for %s", c.Idle)
	}
	return failure
}
