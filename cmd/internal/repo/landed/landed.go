// Package landed reports whether a branch's changes have reached the default branch. docs/landed.md gives the
// rules and their limits.
//
// The mainline is the default branch's first-parent history since the merge base. The package only reads history,
// except that it fetches the objects that a partial clone lacks.
package landed

import (
	"context"
	"slices"

	"fr/cmd/internal/repo"
	"fr/gitops"
)

// Question holds the tips of a branch and of the default branch, as last fetched.
type Question struct {
	Tip, Default gitops.OID
	// MergedHead is the head of the branch's PR as it was merged into the
	// default branch, or "". The object may be absent locally.
	MergedHead gitops.OID
}

// Method is the evidence that a branch has landed.
type Method string

// The methods, in the order in which they are tried.
const (
	// Ancestry means that the default branch descends from the tip.
	Ancestry Method = "ancestry"
	// PullRequest means that the merged PR's head is the tip or descends from it.
	PullRequest Method = "pull-request"
	// Content means that, for each file, some version on the default branch contains the branch's whole change.
	Content Method = "content"
	// Patches is like Content, except that some file's change reached the default branch in several pieces.
	Patches Method = "patches"
)

// Answer is the result of Check.
type Answer struct {
	Landed bool
	// How is "" unless the branch has landed.
	How Method
	// Missing is the sorted paths whose changes could not be found.
	Missing []string
}

// Check reports whether all of a branch's content is in the default branch's history, even if it was changed or
// reverted since. It asks the cheapest questions first, and remembers the answer. An error means unknown.
func Check(ctx context.Context, p *repo.Project, q Question) (Answer, error) {
	h, err := openHistory(p, q.Tip, q.Default)
	if err != nil {
		return Answer{}, err
	}
	defer h.Close()

	memory := h.memory("landed", string(q.Tip), string(q.MergedHead))
	last := memory.recall()
	// A no does not stand for a merged PR, because its head may have been fetched since.
	if last.Default == q.Default && (last.How != "" || q.MergedHead == "") {
		return last.answer(), nil
	}
	answer, err := h.check(ctx, q, last)
	if err == nil {
		memory.store(verdictOf(answer, q.Default))
	}
	return answer, err
}

// check finds the answer, given the last verdict on the same tip, if there is one.
func (h history) check(ctx context.Context, q Question, last verdict) (Answer, error) {
	bases, err := h.MergeBases(ctx, q.Tip, q.Default)
	if err != nil || slices.Contains(bases, q.Tip) {
		return landedBy(Ancestry, err)
	}
	if merged, err := h.descends(ctx, q.MergedHead, q.Tip); err != nil || merged {
		return landedBy(PullRequest, err)
	}
	if last.Default == q.Default {
		return last.answer(), nil
	}
	if len(bases) == 0 { // with no merge base, nothing shows which side made a change, so every difference is missing
		bases = []gitops.OID{q.Default}
	}
	return h.checkContent(ctx, q, bases)
}

// landedBy returns a yes, unless there is an error.
func landedBy(how Method, err error) (Answer, error) {
	if err != nil {
		return Answer{}, err
	}
	return Answer{Landed: true, How: how}, nil
}
