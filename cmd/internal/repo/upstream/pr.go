package upstream

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"fr/forge"
	"fr/gitops"
	"fr/state"
)

// PR returns the branch's PR, or nil. It prefers an open PR, and ignores those of an earlier branch that had the
// same name. An error means that it is unknown. For a branch without a workspace, record needs only Branch.
func (l *Lookup) PR(ctx context.Context, record state.Record) (*forge.PR, error) {
	all, err := l.prs.byBranch()
	prs := all[record.Branch]
	if err == nil && record.PR != 0 {
		return l.checkedOutPR(ctx, record.PR, prs)
	} else if err != nil || len(prs) == 0 {
		return nil, err
	}
	if i := slices.IndexFunc(prs, func(pr forge.PR) bool { return pr.State == forge.Open }); i >= 0 {
		return &prs[i], nil
	}
	history, err := l.readHistory(ctx, record)
	if err != nil {
		return nil, err
	}
	var failure error
	descends := func(commit, ancestor gitops.OID) bool {
		yes, err := l.project.Git.Descends(ctx, commit, ancestor)
		failure = cmp.Or(failure, err)
		return yes
	}
	for i, pr := range prs {
		included := history.includes(pr, descends)
		if failure != nil {
			return nil, failure
		} else if included {
			return &prs[i], nil
		}
	}
	return nil, nil
}

// checkedOutPR returns the PR that a workspace was made for, unless its branch has got another that is open. ofBranch are that branch's.
func (l *Lookup) checkedOutPR(ctx context.Context, number int, ofBranch []forge.PR) (*forge.PR, error) {
	own := slices.IndexFunc(ofBranch, func(pr forge.PR) bool { return pr.Number == number })
	open := slices.IndexFunc(ofBranch, func(pr forge.PR) bool { return pr.State == forge.Open })
	if own >= 0 && (open < 0 || ofBranch[own].State == forge.Open) {
		return &ofBranch[own], nil
	} else if open >= 0 {
		return &ofBranch[open], nil
	}
	return l.prs.byNumber(ctx, number)
}

// branchHistory describes the branch that has a name at present. Earlier branches may have had the same name.
type branchHistory struct {
	// tip is "" if there is neither a local branch nor a remote-tracking one.
	tip gitops.OID
	// start is where and when the local branch began, as far as is known.
	start gitops.ReflogEntry
	// fresh is set if the branch was created for new work, not as a copy of origin's branch.
	fresh bool
	// resets are the reflog entries in which the branch was reset.
	resets []gitops.ReflogEntry
	// defaultTip is the default branch as last fetched.
	defaultTip gitops.OID
}

func (l *Lookup) readHistory(ctx context.Context, record state.Record) (branchHistory, error) {
	known, err := l.branches()
	if err != nil {
		return branchHistory{}, err
	}
	h := branchHistory{
		tip:   cmp.Or(known.Local[record.Branch], known.Origin[record.Branch]),
		start: gitops.ReflogEntry{To: gitops.OID(record.BaseSHA), At: record.CreatedAt.Time()},
	}
	h.defaultTip = known.Default().Tip
	if known.Local[record.Branch] == "" {
		return h, nil
	}
	reflog, err := l.project.Git.Reflog(ctx, record.Branch)
	for i, entry := range reflog {
		if from, created := strings.CutPrefix(entry.Message, gitops.CreatedFrom); created && i == 0 {
			h.start, h.fresh = entry, strings.TrimPrefix(from, "refs/remotes/") != "origin/"+record.Branch
		} else if strings.HasPrefix(entry.Message, "reset: ") || strings.HasPrefix(entry.Message, "branch: Reset to ") {
			h.resets = append(h.resets, entry)
		}
	}
	return h, err
}

// includes reports whether a merged or closed PR belongs to this branch, rather than to an earlier one with the
// same name. Reflog times are in whole seconds.
func (h branchHistory) includes(pr forge.PR, descends func(commit, ancestor gitops.OID) bool) bool {
	head := gitops.OID(pr.Head)
	if h.tip == "" || (head == h.tip && h.tip != h.start.To) {
		return true
	}
	for _, reset := range h.resets {
		// A reset to the default branch after the PR ended starts new work.
		if !reset.At.Before(pr.EndedAt.Truncate(time.Second)) && descends(h.defaultTip, reset.To) {
			return false
		}
	}
	switch {
	case h.fresh && descends(h.start.To, head): // the branch was created on top of the PR's commits
		return false
	case pr.EndedAt.Truncate(time.Second).After(h.start.At): // the PR ended after the branch was created
		return true
	case h.fresh && h.tip == h.start.To: // the branch is newer than the PR, and has no commits yet
		return false
	}
	return descends(h.tip, head) || descends(head, h.tip)
}
