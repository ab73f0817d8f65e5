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

// PR returns the PR of a branch's present line of work, or nil. An error means
// unknown. For a branch without a workspace, record needs only Branch.
func (v *Lookup) PR(ctx context.Context, record state.Record) (*forge.PR, error) {
	all, err := v.prs()
	prs := all[record.Branch]
	if err != nil || len(prs) == 0 {
		return nil, err
	}
	if i := slices.IndexFunc(prs, func(pr forge.PR) bool { return pr.State == forge.Open }); i >= 0 {
		return &prs[i], nil
	}
	line, err := v.readHistory(ctx, record)
	if err != nil {
		return nil, err
	}
	for i, pr := range prs {
		var failure error
		counts := line.includes(pr, func(commit, ancestor gitops.OID) bool {
			yes, err := v.project.Git.Descends(ctx, commit, ancestor)
			failure = cmp.Or(failure, err)
			return yes
		})
		if failure != nil {
			return nil, failure
		} else if counts {
			return &prs[i], nil
		}
	}
	return nil, nil
}

// branchHistory is the history of one use of a branch's name.
type branchHistory struct {
	// tip is "" when the branch exists nowhere here.
	tip gitops.OID
	// start is where and when the local branch began, as far as is known.
	start gitops.ReflogEntry
	// fresh means that it began as new work, not as a copy of origin's branch.
	fresh bool
	// resets are its later jumps, and trunk the last-fetched default branch.
	resets     []gitops.ReflogEntry
	defaultTip gitops.OID
}

func (v *Lookup) readHistory(ctx context.Context, record state.Record) (branchHistory, error) {
	known, err := v.branches()
	if err != nil {
		return branchHistory{}, err
	}
	l := branchHistory{
		tip:   cmp.Or(known.Local[record.Branch], known.Origin[record.Branch]),
		start: gitops.ReflogEntry{To: gitops.OID(record.BaseSHA), At: record.CreatedAt.Time()},
	}
	_, l.defaultTip = known.DefaultAmong(known.Origin)
	if known.Local[record.Branch] == "" {
		return l, nil
	}
	reflog, err := v.project.Git.Reflog(ctx, record.Branch)
	for i, entry := range reflog {
		if from, created := strings.CutPrefix(entry.Message, gitops.CreatedFrom); created && i == 0 {
			l.start, l.fresh = entry, strings.TrimPrefix(from, "refs/remotes/") != "origin/"+record.Branch
		} else if strings.HasPrefix(entry.Message, "reset: ") || strings.HasPrefix(entry.Message, "branch: Reset to ") {
			l.resets = append(l.resets, entry)
		}
	}
	return l, err
}

// includes tells a PR that ended this line of work from one of an earlier use of the name.
func (l branchHistory) includes(pr forge.PR, descends func(commit, ancestor gitops.OID) bool) bool {
	head := gitops.OID(pr.Head)
	if l.tip == "" || (head == l.tip && l.tip != l.start.To) {
		return true
	}
	for _, reset := range l.resets {
		startsOver := !reset.At.Before(pr.EndedAt.Truncate(time.Second)) && descends(l.defaultTip, reset.To)
		if startsOver {
			return false
		}
	}
	switch {
	case l.fresh && descends(l.start.To, head):
		return false
	case pr.EndedAt.Truncate(time.Second).After(l.start.At):
		return true
	case l.fresh && l.tip == l.start.To:
		return false
	}
	return descends(l.tip, head) || descends(head, l.tip)
}
