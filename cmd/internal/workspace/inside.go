package workspace

import (
	"errors"
	"path/filepath"

	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/state"
	"fr/state/safefs"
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

// unreviewedFile is in the runtime folder from when an agent starts inside until the operator approves the result for a harness on the
// host.
const unreviewedFile = "unreviewed"

// MarkUnreviewed notes that an agent is about to run inside.
func (w Workspace) MarkUnreviewed() error {
	if err := safefs.Touch(w.Runtime().File(unreviewedFile)); err != nil {
		return err
	}
	return w.markBranches()
}

// branchMark returns the file that says of a branch what unreviewedFile says of a workspace. It outlives the workspace, as the branch does.
func (w Workspace) branchMark(branch string) string {
	return filepath.Join(w.Project.Home.Config, "unreviewed", state.Digest(w.Project.Git.CommonDir+"\x00"+branch))
}

// markBranches marks the branch of a workspace that is unreviewed, and those that its container has made.
func (w Workspace) markBranches() error {
	unreviewed, err := safefs.Exists(w.Runtime().File(unreviewedFile))
	if unreviewed {
		for _, branch := range append(w.container().GitDir().MadeBranches(), w.Record.Branch) {
			err = errors.Join(err, safefs.Touch(w.branchMark(branch)))
		}
	}
	return err
}

// Unreviewed reports whether an agent has run inside the workspace since the last approval. ofBranch says whether one has written its
// branch, or the one that it is stacked on, in any workspace.
func (w Workspace) Unreviewed() (own, ofBranch bool, _ error) {
	listing, err := w.Project.Store.List()
	for _, record := range listing.Records {
		err = errors.Join(err, Workspace{Project: w.Project, Record: record}.markBranches())
	}
	exists := func(file string) bool {
		present, unknown := safefs.Exists(file)
		err = errors.Join(err, unknown)
		return present
	}
	own = exists(w.Runtime().File(unreviewedFile))
	ofBranch = exists(w.branchMark(w.Record.Branch)) || exists(w.branchMark(w.Record.Parent))
	return own, ofBranch, err
}

// MarkReviewed takes the workspace's marks away.
func (w Workspace) MarkReviewed() error {
	return errors.Join(safefs.RemoveFile(w.Runtime().File(unreviewedFile)), safefs.RemoveFile(w.branchMark(w.Record.Branch)))
}
