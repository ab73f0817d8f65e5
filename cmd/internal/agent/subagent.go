package agent

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/cleanup/down"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/gitops"
	"fr/runner"
)

// subagentBranchPrefix starts the name of a subagent's branch.
var subagentBranchPrefix = plainBranchPrefix + harness.Default.SubagentPrefix

// createForSubagent makes a worktree that starts where its parent's work stands. If the parent's commands are routed, it is a workspace
// with a container of its own, and otherwise a plain worktree.
func (c Call) createForSubagent(ctx context.Context, p *repo.Project, event harness.Event) (dir string, err error) {
	parent, found, err := c.caller(event).Workspace(ctx, event.Dir())
	if err != nil {
		return "", err
	} else if !found || parent.Project.Git.CommonDir != p.Git.CommonDir {
		return createPlain(ctx, p, event, p.Git.Here)
	}
	if err := parent.SyncGit(ctx); err != nil {
		return "", err
	}
	if c.Route && parent.Record.Mode().HasContainer() {
		var w workspace.Workspace
		w, err = workspace.Up(ctx, p, workspace.Request{
			Request: branch.Request{Branch: plainBranchPrefix + event.Name, Base: parent.Record.Branch, NoFetch: true},
			Profile: parent.Record.Profile, Cluster: parent.ClusterName(),
		})
		dir = w.Record.Worktree
	} else {
		var start gitops.Checkout
		if start, err = parent.Project.Checkout(ctx, parent.Record); err == nil {
			dir, err = createPlain(ctx, p, event, start)
		}
	}
	if dir == "" {
		return "", err
	}
	return dir, errors.Join(err, c.changeNote(ctx, event, func(note *session.AgentNote) {
		if !slices.Contains(note.Subagents, dir) {
			note.Subagents = append(note.Subagents, dir)
		}
	}))
}

// errSubagentsWork is why a subagent's worktree stays.
var errSubagentsWork = errors.New("it has work that no other branch has")

// TidySubagent removes a subagent's worktree and its branch, unless they hold any work of their own. The harness may never ask for that.
func TidySubagent(ctx context.Context, operator repo.Operator, dir string) error {
	loc := location.Of(operator.Home, dir)
	if loc.Kind == location.OutsideGit || loc.Outermost().Here.Dir != dir {
		return nil
	}
	p := operator.ProjectAt(loc.Outermost().CommonDir)
	if loc.IsWorkspace() {
		w, err := workspace.ForBranch(p, loc.Branch)
		if err != nil {
			return err
		}
		return removeSubagentWorkspace(ctx, w)
	}
	name, err := loc.Outermost().Here.QuickBranch(ctx)
	if err != nil {
		return err
	} else if tip, err := tipHeldElsewhere(ctx, p, name, ""); tip == "" || loc.Kind != location.Plain {
		return errors.Join(errSubagentsWork, err)
	}
	return removePlain(ctx, p, dir)
}

// removeSubagentWorkspace is `down`, except that it is enough for another branch, such as the parent's, to have all the commits.
func removeSubagentWorkspace(ctx context.Context, w workspace.Workspace) error {
	p, name := w.Project, w.Record.Branch
	lock, err := workspace.Lock(ctx, p, name)
	if err != nil {
		return err
	}
	defer lock.Release()
	lookup := upstream.OfRecords(ctx, p, w.Record)
	plan, err := down.Preview(ctx, w, lookup, down.Options{})
	if err != nil {
		return err
	}
	tip, err := tipHeldElsewhere(ctx, p, name, w.Record.Parent)
	if tip == "" {
		return errors.Join(errSubagentsWork, err)
	}
	plan.Reasons = slices.DeleteFunc(plan.Reasons, func(reason down.Reason) bool { return reason.Kind == down.NotLanded })
	if len(plan.Reasons) > 0 {
		return plan.Refusal()
	}
	if err := down.RemoveLocked(ctx, w, lookup, down.Options{Force: true}); err != nil { // what is written meanwhile is rescued
		return err
	}
	return p.Store.WithGitLock(ctx, func() error { return p.Git.RemoveBranch(ctx, name, tip) })
}

// tipHeldElsewhere returns the commit of a subagent's branch if another contains it, and otherwise "". Of the subagents' branches only
// its parent counts, or two that are removed at once could each rely on the other.
func tipHeldElsewhere(ctx context.Context, p *repo.Project, name, parent string) (gitops.OID, error) {
	branches, err := p.Git.Branches(ctx)
	tip := branches.Local[name]
	if err != nil || tip == "" || !strings.HasPrefix(name, subagentBranchPrefix) {
		return "", err
	}
	var others []gitops.OID
	for other, commit := range branches.Local {
		if other == parent || !strings.HasPrefix(other, subagentBranchPrefix) {
			others = append(others, commit)
		}
	}
	if unique, err := p.Git.Store().Unheld(ctx, []gitops.OID{tip}, others, false); err != nil || len(unique) > 0 {
		return "", err
	}
	return tip, nil
}

// tidyLater starts TidySubagent in the background, because a harness gives a hook little time at the end of a session.
func tidyLater(ctx context.Context, dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	event, toHook, err := os.Pipe()
	if err != nil {
		return err
	}
	defer event.Close()
	if err := errors.Join(json.NewEncoder(toHook).Encode(map[string]string{"worktree_path": dir}), toHook.Close()); err != nil {
		return err
	}
	tidy := runner.Command{Name: self, Args: []string{"hook", string(SubagentTidy)}, Dir: "/", Stdin: event}
	reply, err := runner.DetachWithReply(ctx, tidy)
	if err != nil {
		return err
	}
	return reply.Close()
}
