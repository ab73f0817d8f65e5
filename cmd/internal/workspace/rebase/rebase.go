// Package rebase keeps a workspace's branch current with its base.
//
// Git works out the new commits, and the uncommitted work on top of them, in a scratch worktree. Only then is the workspace moved there,
// in one short step that the next sync undoes if it was cut short.
package rebase

import (
	"cmp"
	"context"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/workspace"
	"fr/gitops"
)

// Options says how to sync.
type Options struct {
	// Merge merges the base, and rewrites no commit.
	Merge bool
	// Stop leaves the rebase or merge open at a conflict of commits.
	Stop bool
}

// Outcome is what a sync did to a branch.
type Outcome string

// The outcomes.
const (
	Rebased  Outcome = "rebased"
	Merged   Outcome = "merged"
	Updated  Outcome = "updated" // it had nothing to rebase or merge, and only moved to newer commits
	UpToDate Outcome = "up_to_date"
	Landed   Outcome = "landed"
	Stopped  Outcome = "stopped"
	Conflict Outcome = "conflict"
	Failed   Outcome = "failed"
)

// Outcomes lists them in the order of a summary.
var Outcomes = []Outcome{Rebased, Merged, Updated, UpToDate, Landed, Stopped, Conflict, Failed}

// Result describes one sync.
type Result struct {
	Branch  string  `json:"branch"`
	Outcome Outcome `json:"outcome"`
	Base    string  `json:"base"`
	// From and To are the branch's commit before and after.
	From gitops.OID `json:"from"`
	To   gitops.OID `json:"to"`
	// TakenIn counts the commits that only origin's copy of the branch had.
	TakenIn   int      `json:"taken_in"`
	Conflicts []string `json:"conflicts"`
	// NeedsForce is set if origin's copy of the branch has commits that were rewritten.
	NeedsForce bool   `json:"needs_force"`
	Next       string `json:"next,omitempty"`
}

// Sync fetches, and brings one workspace up to date with its base.
func Sync(ctx context.Context, w workspace.Workspace, options Options) (result Result, err error) {
	fetchErr := SyncAll(ctx, w.Project, []workspace.Workspace{w}, options, func(r Result, failure error) { result, err = r, failure })
	return result, cmp.Or(fetchErr, err)
}

// WithoutReviews leaves out the workspaces that only hold a PR. Once rebased they would no longer follow it, and would look like work.
func WithoutReviews(ctx context.Context, workspaces []workspace.Workspace) []workspace.Workspace {
	return slices.DeleteFunc(slices.Clone(workspaces), func(w workspace.Workspace) bool {
		if w.Record.PR == 0 || w.SyncGit(ctx) != nil || !w.IsUntouchedPR(ctx) { // the sync reports a failure
			return false
		}
		w.Project.Log.Noticef("skipped %s, which only holds a PR; `fr up --pr %d` updates it", w.Record.Branch, w.Record.PR)
		return true
	})
}

// SyncAll fetches once, and syncs each workspace after its parents. It calls report for each, and carries on after a failure.
func SyncAll(ctx context.Context, p *repo.Project, workspaces []workspace.Workspace, options Options, report func(Result, error)) error {
	if len(workspaces) == 0 {
		return nil
	}
	lookup, depth := upstream.Of(ctx, p), map[string]int{}
	var branches, allParents []string
	for _, w := range workspaces {
		// This comes before the fetch, which may fail.
		if err := settleEarlierSync(ctx, w); err != nil && len(workspaces) == 1 {
			return err
		}
		parents, err := lookup.Parents(ctx, w.Record)
		if err != nil {
			return err
		}
		depth[w.Record.Branch] = len(parents)
		branches, allParents = append(branches, w.Record.Branch), append(allParents, parents...)
	}
	pushed, err := fetch(ctx, p, branches, allParents)
	if err != nil {
		return err
	}
	parentsFirst := func(a, b workspace.Workspace) int { return depth[a.Record.Branch] - depth[b.Record.Branch] }
	for _, w := range slices.SortedStableFunc(slices.Values(workspaces), parentsFirst) {
		s := &syncer{Workspace: w, options: options, pushed: pushed[w.Record.Branch]}
		s.result = Result{Branch: w.Record.Branch, Outcome: Failed, Conflicts: []string{}}
		err := s.run(ctx)
		switch {
		case err != nil && ctx.Err() != nil:
			return err
		case refusal.Is(err, refusal.SyncConflict):
			s.result.Outcome = Conflict
		case err != nil:
			s.result.Outcome = Failed
		}
		report(s.result, err)
	}
	return nil
}
