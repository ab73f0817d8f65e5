// Package route runs an agent's command lines in its workspace's container. Only fr itself, and what talks to the git host, run on the
// host, which has the logins.
package route

import (
	"cmp"
	"context"
	"path/filepath"

	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/state/safefs"
)

// Caller is the agent whose step is being routed.
type Caller struct {
	repo.Operator
	// Session is "" if the harness does not say. Launch is the zero value if the user started the harness.
	Session string
	Launch  session.Launch
}

// Target is the workspace in whose container an agent's commands run.
type Target struct {
	workspace.Workspace
	// Root is the real path of the worktree in the container.
	Root string
}

// Target returns where the steps go that the agent takes in the absolute folder dir. It returns nil if there is no Workspace for them, or
// if that has no container.
func (c Caller) Target(ctx context.Context, dir string) (*Target, error) {
	dir = safefs.Destination("/", dir)
	w, found, err := c.Workspace(ctx, dir)
	if err != nil || !found {
		return nil, err
	} else if !w.Record.Mode().HasContainer() {
		own, _, err := c.Own(ctx)
		if err == nil && c.Launch.ID != "" && own.Record.Mode().HasContainer() {
			err = refusal.New(refusal.NotRouted, "the workspace of %s has no container", w.Record.Branch).
				Then("work in %s", own.Record.Worktree)
		}
		return nil, err
	}
	if _, inside := safefs.Within(w.Record.Worktree, dir); !inside {
		if loc := location.Of(c.Home, dir); loc.Kind != location.OutsideGit && loc.Outermost().InLinkedWorktree() {
			return nil, workspace.NotAWorkspace(loc.Outermost().Here.Dir).Then("work in %s", w.Record.Worktree)
		}
	}
	root, err := w.ContainerRoot()
	return &Target{Workspace: w, Root: root}, err
}

// Workspace returns the one that contains an absolute folder, or else the agent's Own.
func (c Caller) Workspace(ctx context.Context, dir string) (_ workspace.Workspace, found bool, _ error) {
	if w, found, err := c.WorkspaceAt(ctx, safefs.Destination("/", dir)); found || err != nil {
		return w, found, err
	}
	return c.Own(ctx)
}

// AgentFile returns the file of the agent's note, which is in its Own workspace.
func (c Caller) AgentFile(ctx context.Context) (_ session.AgentFile, found bool, _ error) {
	w, found, err := c.Own(ctx)
	if !found {
		return "", false, err
	}
	return session.AgentIn(w.Runtime(), cmp.Or(c.Launch.ID, c.Session)), true, nil
}

// Own returns the workspace that the agent was launched in, or else the one that its session is bound to.
func (c Caller) Own(ctx context.Context) (_ workspace.Workspace, found bool, _ error) {
	if c.Launch.Worktree == "" {
		record, bound := session.Bound(c.Home, c.Session)
		if !bound {
			return workspace.Workspace{}, false, nil
		}
		return c.WorkspaceAt(ctx, record.Worktree)
	}
	w, found, err := c.WorkspaceAt(ctx, c.Launch.Worktree)
	if !found && err == nil {
		err = refusal.New(refusal.NoWorkspace, "the workspace at %s has been removed", c.Launch.Worktree).
			Then("stop, and tell the operator")
	}
	return w, found, err
}

// WorkspaceAt returns the workspace that contains a real path.
func (c Caller) WorkspaceAt(ctx context.Context, dir string) (_ workspace.Workspace, found bool, _ error) {
	if locator, enclosed := c.Home.Enclosing(dir); enclosed {
		w, err := workspace.ForBranch(c.ProjectAt(locator.GitCommonDir), locator.Branch)
		return w, err == nil, err
	} else if !location.Of(c.Home, dir).IsWorkspace() {
		return workspace.Workspace{}, false, nil
	}
	p, err := c.Open(ctx, dir)
	if err != nil {
		return workspace.Workspace{}, false, err
	}
	w, err := workspace.Select(p, "", c.Session)
	if workspace.IsAbsent(err) && !p.Git.InLinkedWorktree() { // a checkout that is marked as external, before its first `up`
		return w, false, nil
	}
	return w, err == nil, err
}

// OnHost translates a path in the container's worktree. It reports false for any other path.
func (t Target) OnHost(path string) (string, bool) {
	name, inside := safefs.Within(t.Root, path)
	return filepath.Join(t.Record.Worktree, name), inside && t.Root != "" && filepath.IsAbs(path)
}

// start returns the folder in which a line starts, as a workspace.Command has it, and the checkout in which the harness believes itself
// to be. A harness that was started in the base checkout keeps returning there, so that stands for the worktree.
func (t Target) start(dir string) (commandDir, top string) {
	for _, top := range []string{t.Record.Worktree, t.Record.RepoRoot} {
		if name, inside := safefs.Within(top, dir); inside {
			return name, top
		}
	}
	return dir, t.Record.Worktree
}
