package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace/session"
	"fr/state"
	"fr/state/safefs"
)

// ForBranch returns a branch's workspace.
func ForBranch(p *repo.Project, branch string) (Workspace, error) {
	record, err := p.Store.Find(branch)
	if errors.Is(err, fs.ErrNotExist) {
		return Workspace{}, noWorkspace(p, branch)
	}
	return Workspace{Project: p, Record: record}, err
}

// IsAbsent reports whether an error says that there is no such workspace.
func IsAbsent(err error) bool { return refusal.Is(err, refusal.NoWorkspace) }

// Select returns the workspace of branch. If branch is "", it returns the first of these that exists: the workspace
// that contains the current folder, the one that the session is bound to, and the repository's only workspace.
// In a linked worktree that is no workspace, it chooses none. sessionID is "" for the calling session.
func Select(p *repo.Project, branch, sessionID string) (Workspace, error) {
	if branch != "" {
		return ForBranch(p, branch)
	}
	cwd, _ := repo.RealDir(".") // the error is ignored so that --repo works when the current folder was deleted
	for _, dir := range slices.Compact([]string{p.Dir, cwd}) {
		if locator, found := p.Home.Enclosing(dir); found && locator.GitCommonDir == p.Git.CommonDir {
			return ForBranch(p, locator.Branch)
		}
	}
	listing, err := p.Store.List()
	if err != nil {
		return Workspace{}, err
	}
	for _, dir := range []string{p.Dir, cwd} {
		for _, record := range listing.Records {
			if _, inside := safefs.Within(record.Worktree, dir); inside {
				return Workspace{Project: p, Record: record}, nil
			}
		}
	}
	if p.Git.InLinkedWorktree() && len(listing.Unreadable) > 0 { // that may be this worktree's record
		return Workspace{}, listing.Unreadable[0]
	} else if p.Git.InLinkedWorktree() && len(listing.Records) > 0 {
		return Workspace{}, NotAWorkspace(p.Git.Here.Dir).Then("name a workspace with --branch, or run the command inside its worktree")
	}
	record, err := choose(listing, cmp.Or(sessionID, session.Current().ID))
	return Workspace{Project: p, Record: record}, err
}

// NotAWorkspace is the refusal to act, in a linked worktree that is no workspace, on the files of another.
func NotAWorkspace(dir string) *refusal.Error {
	return refusal.New(refusal.Ambiguous, "%s is a worktree but no workspace, and fr uses no other one in its place", dir)
}

// choose returns the session's workspace, or else the only one.
func choose(listing state.Listing, sessionID string) (state.Record, error) {
	if i := slices.IndexFunc(listing.Records, func(r state.Record) bool { return r.Holds(sessionID) }); i >= 0 {
		return listing.Records[i], nil
	}
	switch {
	case len(listing.Unreadable) > 0: // the unreadable record may be the workspace that the user means
		return state.Record{}, listing.Unreadable[0]
	case len(listing.Records) == 1:
		return listing.Records[0], nil
	case len(listing.Records) == 0:
		return state.Record{}, refusal.New(refusal.NoWorkspace, "this repository has no workspace").
			Then("run `fr up BRANCH`")
	}
	refused := refusal.New(refusal.Ambiguous, "this repository has %d workspaces:", len(listing.Records))
	for _, record := range listing.Records {
		refused.Details = append(refused.Details, record.Branch)
	}
	return state.Record{}, refused.Then("name one with --branch, or run the command inside its worktree")
}

// AtFolder returns the workspace, of any repository, whose worktree is at a path that the user typed. here is the
// current repository, or nil outside one.
func AtFolder(operator repo.Operator, here *repo.Project, typed string) (Workspace, error) {
	path, err := filepath.Abs(typed)
	if err != nil || typed == "" {
		return Workspace{}, refusal.New(refusal.BadPath, "--worktree %q is not a usable path", typed).Then("give an absolute path")
	}
	path = safefs.RealPath(path)
	all, err := ListAll(operator, here)
	if err != nil {
		return Workspace{}, err
	}
	if i := slices.IndexFunc(all, func(w Workspace) bool { return w.Record.Worktree == path }); i >= 0 {
		return all[i], nil
	}
	if present, err := safefs.Exists(path); present || err != nil {
		return Workspace{}, refusal.New(refusal.BadPath, "%s is not the worktree of an fr workspace, so fr leaves it alone", path).
			Then("see `fr ls --all`")
	}
	return Workspace{}, refusal.New(refusal.NoWorkspace, "there is no workspace at %s", path)
}
