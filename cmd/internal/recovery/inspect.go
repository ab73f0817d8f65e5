package recovery

import (
	"context"
	"io"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

// ChangeKind is how a file changed.
type ChangeKind string

// The kinds of change. Modified includes a new mode, and a file that became a link.
const (
	Added    ChangeKind = "added"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
)

func kindOf(before, after gitops.Entry) ChangeKind {
	switch {
	case !before.Exists():
		return Added
	case !after.Exists():
		return Deleted
	}
	return Modified
}

// Change is one changed file.
type Change struct {
	Path snapshot.Name `json:"path"`
	Kind ChangeKind    `json:"status"`
}

// CountedChange is a Change with its line counts, which are zero for a binary file.
type CountedChange struct {
	Change
	Insertions int  `json:"insertions"`
	Deletions  int  `json:"deletions"`
	Binary     bool `json:"binary"`
}

// Review describes what a run changed, compared with its baseline.
type Review struct {
	Summary
	// Head is the last of the commits that the run made, if it made any.
	Head    gitops.OID      `json:"head,omitempty"`
	Changes []CountedChange `json:"changes"`
	// OutsideResult lists the worktree's ignored files and nested repositories, which are not part of the result.
	OutsideResult []snapshot.Name `json:"not_carried"`
	Rescue        string          `json:"rescue,omitempty"`
}

// PatchWriter writes the changes as a patch without colour.
type PatchWriter func(io.Writer) error

// Inspect calls show with a review of the recovery. It releases the lock first, because show may wait on a pager.
func (m Manager) Inspect(ctx context.Context, id string, show func(Review, PatchWriter) error) error {
	var review Review
	var now outcome
	var history *scratchHistory
	err := m.withRecovery(ctx, id, func(r *recovery) (err error) {
		if err := r.requireRepository(); err != nil {
			return err
		}
		if history, err = r.openHistory(r.Baseline); err != nil {
			return err
		}
		if now, err = r.outcomeToInspect(ctx, history.History); err != nil {
			return err
		}
		review = Review{
			Summary: r.Summary, Changes: []CountedChange{}, OutsideResult: snapshot.Names(r.outsideResult(now)), Rescue: r.Rescue,
		}
		if now.head != r.Record.Base {
			review.Head = now.head
		}
		return nil
	})
	if history != nil {
		defer history.Close()
	}
	if err != nil {
		return err
	}
	counts, err := history.LineCounts(ctx, now.baseline.ID, now.result.ID)
	if err != nil {
		return err
	}
	for _, name := range now.changed() {
		review.Changes = append(review.Changes, CountedChange{
			Change:     Change{Path: snapshot.Name(name), Kind: kindOf(now.baseline.Files[name], now.result.Files[name])},
			Insertions: counts[name].Added, Deletions: counts[name].Deleted, Binary: counts[name].Binary,
		})
	}
	return show(review, func(out io.Writer) error { return history.Patch(ctx, now.baseline.ID, now.result.ID, out) })
}

// outcomeToInspect returns the result of a recovery in any state. While the command is still running, the result is
// stored only in history, which is temporary.
func (r *recovery) outcomeToInspect(ctx context.Context, history *gitops.History) (now outcome, err error) {
	if !r.running && !r.State.Closed() {
		return r.storeResult(ctx)
	}
	if now.baseline, err = snapshot.Load(ctx, r.Git.Store(), r.Baseline); err != nil {
		return now, err
	}
	if !r.running {
		now.head = r.Head
		now.result, err = snapshot.Load(ctx, r.Git.Store(), r.Result)
		return now, err
	}
	worktree, err := r.checkout(ctx)
	if err == nil {
		err = r.openTree()
	}
	if err == nil {
		now, err = r.readWorktree(ctx, worktree, now.baseline)
	}
	if err == nil {
		now.result, err = r.tree.Store(ctx, history.Store(), "refs/heads/live", now.baseline, now.result.Files)
	}
	return now, err
}
