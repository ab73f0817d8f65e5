package workspace

import (
	"context"

	"fr/cmd/internal/container"
	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/repo/upstream"
	"fr/state"
)

// UpResult describes a workspace that is ready. A field that Status has too has the same name there.
type UpResult struct {
	Repo     string     `json:"repo"`
	Branch   string     `json:"branch"`
	Profile  string     `json:"profile"`
	Mode     state.Mode `json:"target"`
	Worktree string     `json:"worktree"`
	// Base is the branch that its change is measured against, such as origin/main. BaseSHA is the commit that the workspace began at.
	Base    string        `json:"base"`
	BaseSHA string        `json:"base_sha"`
	Ports   []ports.Lease `json:"ports"`
	// Start says how the workspace was set up.
	Start container.Start `json:"start"`
	// Cluster names the one that has its container, unless that is on this machine.
	Cluster string `json:"cluster,omitempty"`
	// PRNumber is that of the PR that it was made to check out.
	PRNumber int             `json:"pr_number,omitempty"`
	Sessions []state.Session `json:"sessions"`
}

// UpResult describes the workspace, and asks neither a remote nor the engine.
func (w Workspace) UpResult(ctx context.Context) (UpResult, error) {
	base, err := upstream.Of(ctx, w.Project).Base(ctx, w.Record)
	s := w.recordedStatus()
	start, _ := w.container().Origin()
	return UpResult{
		Start: start, Cluster: s.Cluster,
		Repo: s.Repo, Branch: s.Branch, Profile: s.Profile, Mode: s.Mode, Worktree: s.Worktree, Ports: s.Ports,
		Base: base.Name, BaseSHA: w.Record.BaseSHA, PRNumber: w.Record.PR, Sessions: append([]state.Session{}, s.Sessions...),
	}, err
}
