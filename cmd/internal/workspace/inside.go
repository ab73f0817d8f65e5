package workspace

import (
	"context"

	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/state"
)

// This file has what an agent that runs inside the container needs of its workspace.

// checkClosable refuses to close the network of a workspace that has, or would get, no container.
func (r Request) checkClosable(p *repo.Project, record state.Record) (err error) {
	if !r.CloseNetwork {
		return nil
	}
	mode := record.Mode()
	if record.Branch == "" {
		mode, err = ModeForNew(p)
	}
	if err != nil || mode.HasContainer() {
		return err
	}
	return refusal.New(refusal.WrongMode, "the workspace of %s has no container of fr's to run an agent inside", r.Branch).
		Then("choose a new branch, without %s=%s", ModeVariable, state.ModeHost)
}

// Container returns the workspace's devcontainer, for an agent to run inside. The workspace must have one.
func (w Workspace) Container() container.Container { return w.container() }

// AgentHomes returns the folder with the conversations of the agents that have run inside. It may be missing.
func (w Workspace) AgentHomes() string {
	return container.AgentFoldersOf(w.Project.Home, w.Runtime()).Home.OnHost
}

// closeIfNeeded closes the network of a workspace that has had no container yet, if that is asked for, or if its branch has an unattended
// agent's commits. The setup of such a branch is that agent's to write.
func (w Workspace) closeIfNeeded(ctx context.Context, request Request) error {
	if !w.hasContainer() || w.container().WasMade() {
		return nil
	}
	if !request.CloseNetwork {
		if _, commits, err := w.Unreviewed(ctx); err != nil || len(commits) == 0 {
			return err
		}
		w.Project.Log.Noticef("%s has commits of an agent that ran unattended, so its network is closed", w.Record.Branch)
	}
	return w.container().CloseNetwork()
}
