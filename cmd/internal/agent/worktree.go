package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/cleanup/down"
	"fr/cmd/internal/cleanup/gc"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/state/safefs"
)

const workspaceBranchPrefix = "wt/"

// createWorktree makes the worktree that the harness asks for, and prints its folder. It is a workspace, except in a
// repository that has not opted in, which gets a plain worktree. A subagent may get either.
func (c Call) createWorktree(ctx context.Context, event harness.Event) error {
	if event.Name == "" {
		return refusal.New(refusal.Usage, "the event names no worktree").Then("register this hook for WorktreeCreate only")
	}
	p, err := c.Open(ctx, event.Dir())
	if err != nil {
		return err
	}
	var dir string
	switch {
	case strings.HasPrefix(event.Name, harness.Default.SubagentPrefix):
		dir, err = c.createForSubagent(ctx, p, event)
	case location.RepoOptedIn(p.Git) || c.launch.ID != "":
		dir, err = c.createWorkspace(ctx, p, event)
	default:
		dir, err = createPlain(ctx, p, event, p.Git.Here)
	}
	if err == nil {
		_, err = fmt.Fprintln(c.Out, dir)
	}
	return err
}

func (c Call) createWorkspace(ctx context.Context, p *repo.Project, event harness.Event) (string, error) {
	w, err := workspace.Up(ctx, p, workspace.Request{
		Request: branch.Request{Branch: workspaceBranchPrefix + event.Name},
		Session: c.session(event),
	})
	if err != nil {
		return "", err
	}
	gc.StartAfter(ctx, w)
	return w.Record.Worktree, nil
}

// removeWorktree removes a plain worktree, or runs `down` for a workspace. It refuses any other worktree.
func (c Call) removeWorktree(ctx context.Context, event harness.Event) error {
	if event.WorktreePath == "" {
		return errors.New("the event names no worktree_path")
	}
	dir := safefs.Destination(event.Dir(), event.WorktreePath)
	loc := location.Of(c.Home, dir)
	if present, _ := safefs.Exists(dir); !present && loc.Kind != location.OutsideGit && location.InPlainDir(dir) {
		return removePlain(ctx, c.ProjectAt(loc.Repos[0].CommonDir), dir)
	}
	if loc.Kind == location.OutsideGit || loc.Outermost().Here.Dir != dir { // it is already gone, or is not the top of a checkout
		return nil
	}
	p := c.ProjectAt(loc.Outermost().CommonDir)
	if loc.Kind == location.Plain {
		return removePlain(ctx, p, dir)
	}
	w, err := workspace.ForBranch(p, loc.Branch)
	if !loc.IsWorkspace() || workspace.IsAbsent(err) || (err == nil && w.Record.Worktree != dir) {
		return fmt.Errorf("%s is neither a workspace nor in %s, so fr leaves it alone", dir, location.PlainDir)
	} else if err != nil {
		return err
	}
	if strings.HasPrefix(w.Record.Branch, subagentBranchPrefix) {
		return removeSubagentWorkspace(ctx, w)
	}
	if _, err := down.Remove(ctx, w, upstream.OfRecords(ctx, p, w.Record), down.Options{}); err != nil {
		return err
	}
	gc.StartAfter(ctx, w)
	return session.DisarmIfDone(ctx, c.Home, event.SessionID)
}
