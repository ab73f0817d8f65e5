package recovery

import (
	"context"
	"io"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

// ChangeKind is what became of a file.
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

// CountedChange has no lines for a binary file.
type CountedChange struct {
	Change
	Insertions int  `json:"insertions"`
	Deletions  int  `json:"deletions"`
	Binary     bool `json:"binary"`
}

// Review is what a run did, measured against the snapshot that it started from.
type Review struct {
	Summary
	// Head is where the run's own commits end, if it made any.
	Head    gitops.OID      `json:"head,omitempty"`
	Changes []CountedChange `json:"changes"`
	// Uncarried is what the worktree holds beyond the result.
	Uncarried []snapshot.Name `json:"not_carried"`
	Rescue    string          `json:"rescue,omitempty"`
}

// PatchWriter writes the changes as a patch without colour.
type PatchWriter func(io.Writer) error

// Inspect hands a review to show. No lock is held by then, since show may wait on a pager.
func (m Manager) Inspect(ctx context.Context, id string, show func(Review, PatchWriter) error) error {
	var review Review
	var now outcome
	var history *gitops.History
	err := m.with(ctx, id, func(r *recovery) (err error) {
		if err := r.requireRepository(); err != nil {
			return err
		}
		if history, err = r.Git.OpenHistory(r.Baseline); err != nil {
			return err
		}
		if now, err = r.look(ctx, history); err != nil {
			return err
		}
		review = Review{Summary: r.Summary, Changes: []CountedChange{}, Uncarried: snapshot.Names(now.uncarried()), Rescue: r.Rescue}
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

// look returns the result in any state. That of a running command is stored in history alone.
func (r *recovery) look(ctx context.Context, history *gitops.History) (now outcome, err error) {
	if !r.live && !r.State.Closed() {
		return r.capture(ctx)
	}
	if now.baseline, err = snapshot.Load(ctx, r.Git.Store(), r.Baseline); err != nil {
		return now, err
	}
	if !r.live {
		now.head = r.Head
		now.result, err = snapshot.Load(ctx, r.Git.Store(), r.Result)
		return now, err
	}
	worktree, err := r.checkout(ctx)
	if err == nil {
		err = r.openTree()
	}
	if err == nil {
		now, err = r.observe(ctx, worktree, now.baseline)
	}
	if err == nil {
		now.result, err = r.tree.Store(ctx, history.Store(), "refs/heads/live", now.baseline, now.result.Files)
	}
	return now, err
}
