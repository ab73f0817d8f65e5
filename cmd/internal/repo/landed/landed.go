// Package landed reports whether a branch's changes have reached the default branch.
//
// It uses no network, prints nothing and changes nothing in the repository.
// docs/landed.md gives the rules and their limits.
//
// The mainline is the default branch's first-parent history since the merge base. A version of a file holds a
// change if merging the change into that version is clean and leaves the version as it is.
package landed

import (
	"context"
	"errors"
	"slices"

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

var errShallow = errors.New("this shallow clone lacks the commit where the branch began; run `git fetch --unshallow`")

// Check reports whether all of a branch's content is in the default branch's
// history, even if it was changed or reverted since. An error means unknown.
func Check(ctx context.Context, repo *gitops.Repo, q Question) (Answer, error) {
	history, err := repo.OpenHistory(q.Tip, q.Default)
	if err != nil {
		return Answer{}, err
	}
	defer history.Close()

	bases, err := history.MergeBases(ctx, q.Tip, q.Default)
	if err != nil {
		return Answer{}, err
	}
	if slices.Contains(bases, q.Tip) {
		return Answer{Landed: true, How: Ancestry}, nil
	}
	if merged, err := inMergedHead(ctx, history, q); err != nil {
		return Answer{}, err
	} else if merged {
		return Answer{Landed: true, How: PullRequest}, nil
	}
	if len(bases) == 0 {
		return checkUnrelated(ctx, history, q)
	}

	work, err := readWork(ctx, history, q.Tip, bases)
	if err != nil {
		return Answer{}, err
	}
	line, err := readMainline(ctx, history, q.Default, bases)
	if err != nil {
		return Answer{}, err
	}
	if err := work.trace(ctx, history, line); err != nil {
		return Answer{}, err
	}
	return checkContent(ctx, history, work.files, len(line)-1)
}

func inMergedHead(ctx context.Context, history *gitops.History, q Question) (bool, error) {
	if q.MergedHead == q.Tip {
		return true, nil
	}
	if present, err := history.HasCommit(ctx, q.MergedHead); err != nil || !present {
		return false, err
	}
	bases, err := history.MergeBases(ctx, q.Tip, q.MergedHead)
	return slices.Contains(bases, q.Tip), err
}

// checkUnrelated handles a branch that has no merge base with the default branch. There is no way to know which
// side made a change, so every difference counts as missing.
func checkUnrelated(ctx context.Context, history *gitops.History, q Question) (Answer, error) {
	if history.Shallow {
		return Answer{}, errShallow
	}
	edits, err := history.Edits(ctx, []gitops.Comparison{{From: q.Default, To: q.Tip}}, nil)
	if err != nil {
		return Answer{}, err
	}
	var missing []string
	for _, edit := range edits[q.Tip] {
		missing = append(missing, edit.Path)
	}
	return answer(Content, missing), nil
}

func answer(how Method, missing []string) Answer {
	if len(missing) > 0 {
		slices.Sort(missing)
		return Answer{Missing: missing}
	}
	return Answer{Landed: true, How: how}
}
