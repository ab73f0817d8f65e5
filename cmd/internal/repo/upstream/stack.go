package upstream

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"fr/cmd/internal/repo/landed"
	"fr/forge"
	"fr/gitops"
	"fr/state"
)

// stack is a workspace's branch, the parents below it, and the default branch at the bottom.
type stack struct {
	*Lookup
	record    state.Record
	parents   []parent
	bottom    Base
	asksForge bool
}

// chooseBase works from the bottom up, because a parent may land in its own parent.
func (s stack) chooseBase(ctx context.Context) (Base, error) {
	base := s.bottom
	for i, parent := range slices.Backward(s.parents) {
		hasLanded := !parent.lasts && s.hasLanded(ctx, parent, base)
		if base.Stacked && !hasLanded && !parent.lasts {
			hasLanded = s.hasLanded(ctx, parent, s.bottom)
		}
		if hasLanded || parent.tip == "" {
			base.Left = slices.Insert(base.Left, 0, FormerParent{Branch: parent.branch, Landed: hasLanded})
			base.leftTips = append(base.leftTips, parent.tip)
		} else {
			base = Base{Name: parent.name, Branch: parent.branch, Tip: parent.tip, Stacked: true, Below: branchesOf(s.parents[i+1:])}
			base.parentLasts, base.parentOnUpstream = parent.lasts, parent.onUpstream
		}
	}
	return base, context.Cause(ctx)
}

// hasLanded reports whether a parent's work is in base. If that can't be told the answer is no, which moves and drops nothing.
func (s stack) hasLanded(ctx context.Context, parent parent, base Base) bool {
	var pr *forge.PR
	if s.asksForge {
		pr, _ = s.PR(ctx, state.Record{Branch: parent.branch})
	}
	question := DefaultBranch{Name: base.Branch, Tip: base.Tip}.Question(cmp.Or(parent.tip, gitops.OID(s.record.ParentSHA)), pr)
	if head := question.MergedHead; head != "" && (parent.tip == "" || parent.tip == parent.pushed) {
		// It was merged with all that was pushed, or with a revision of that made on the forge, unless it has gone on from there.
		wentOn, err := s.project.Git.Descends(ctx, parent.tip, head)
		if err == nil && (!wentOn || parent.tip == head) {
			return true
		}
	}
	if parent.tip == "" {
		reflog, _ := s.project.Git.Reflog(ctx, s.record.Branch)
		if s.landedRebaseTarget(ctx, reflog, base) != "" {
			return true
		}
	}
	answer, err := landed.Check(ctx, s.project, question)
	if err != nil || answer.How != landed.Ancestry || parent.tip == "" || question.MergedHead != "" {
		return answer.Landed
	}
	// A branch without commits of its own is an ancestor too. One that has landed was either merged in from the side, or fast-forwarded to.
	if onMainline, err := s.project.Git.IsOnMainline(ctx, base.Tip, parent.tip); err != nil || !onMainline || parent.local == "" {
		return err == nil && !onMainline
	}
	hasWork, _ := landed.HasOwnWork(ctx, s.project, parent.branch, "", question)
	return hasWork
}

// inherited returns the newest commits in the history of tip that a parent or the default branch has, or once had.
func (s stack) inherited(ctx context.Context, tip gitops.OID, base Base) ([]gitops.OID, error) {
	git := s.project.Git
	present, past := []gitops.OID{s.bottom.Tip, gitops.OID(s.record.ParentSHA)}, []gitops.OID{}
	for _, parent := range s.parents {
		present, past = append(present, parent.local, parent.pushed), append(past, parent.past...)
	}
	certain, err := git.ForkPoints(ctx, tip, present...)
	if err != nil || len(s.parents) == 0 {
		return certain, err
	}
	reflog, err := git.Reflog(ctx, s.record.Branch)
	if err != nil {
		return nil, err
	}
	if s.parents[0].local == "" {
		past = append(past, s.landedRebaseTarget(ctx, reflog, base))
	}
	likely, err := git.ForkPoints(ctx, tip, slices.Concat(certain, past)...)
	if err != nil || slices.Equal(likely, certain) {
		return certain, err
	}
	// A parent may once have had this branch's own commits, through a merge that was then undone.
	for _, point := range likely {
		commits, err := git.CommitsOnlyIn(ctx, point, certain...)
		if err != nil || slices.ContainsFunc(commits, func(c gitops.Commit) bool { return wasMadeIn(reflog, c.ID) }) {
			return certain, err
		}
	}
	return likely, nil
}

// Dropped returns the commits that a branch got from a parent that has dropped them since. A rebase onto the base leaves them behind.
// A commit does not count if the parent has an amended or rebased copy of it, or if the base has its changes.
func (l *Lookup) Dropped(ctx context.Context, base Base) (dropped []gitops.Commit, err error) {
	git, tips := l.project.Git, append(slices.Clone(base.leftTips), base.Tip)
	bottom, err := l.DefaultBase(ctx)
	if err != nil {
		return nil, err
	}
	for _, point := range base.Inherited {
		replaced, err := git.CommitsOnlyIn(ctx, point, append(slices.Clone(tips), bottom.Tip)...)
		if err != nil {
			return nil, err
		} else if len(replaced) == 0 {
			continue
		}
		rewritten, err := authoredSince(ctx, git, point, tips)
		if err != nil {
			return nil, err
		}
		for _, commit := range slices.Backward(replaced) {
			if rewritten[commit.Authored()] {
				continue
			}
			if answer, _ := landed.Check(ctx, l.project, landed.Question{Tip: commit.ID, Default: base.Tip}); answer.Landed {
				break // and so have the commits before it
			}
			dropped = slices.Insert(dropped, 0, commit)
		}
	}
	return dropped, context.Cause(ctx)
}

// authoredSince returns who wrote the commits that the tips have and point lacks, and when.
func authoredSince(ctx context.Context, git *gitops.Repo, point gitops.OID, tips []gitops.OID) (map[string]bool, error) {
	authored := map[string]bool{}
	for _, tip := range tips {
		if tip == "" {
			continue
		}
		commits, err := git.CommitsOnlyIn(ctx, tip, point)
		if err != nil {
			return nil, err
		}
		for _, commit := range commits {
			authored[commit.Authored()] = true
		}
	}
	return authored, nil
}

// rebaseTarget returns the commit onto which a reflog entry rebased its branch, or "".
func rebaseTarget(entry gitops.ReflogEntry) gitops.OID {
	action, detail, _ := strings.Cut(entry.Message, ": ")
	if _, onto, found := strings.Cut(detail, " onto "); found && strings.HasSuffix(action, "(finish)") {
		return gitops.OID(onto)
	}
	return ""
}

// wasMadeIn reports whether a branch's reflog shows that a commit was made on that branch.
func wasMadeIn(reflog []gitops.ReflogEntry, commit gitops.OID) bool {
	return slices.ContainsFunc(reflog, func(entry gitops.ReflogEntry) bool {
		onto := rebaseTarget(entry)
		return entry.To == commit && (strings.HasPrefix(entry.Message, "commit") || (onto != "" && onto != commit))
	})
}

// landedRebaseTarget returns the last commit from elsewhere that the branch was rebased onto, if that has landed but is not
// itself in the base. A deleted parent takes its reflog with it, and this is then the only trace of its later commits.
func (s stack) landedRebaseTarget(ctx context.Context, reflog []gitops.ReflogEntry, base Base) gitops.OID {
	for i := len(reflog) - 1; i > 0; i-- {
		onto := rebaseTarget(reflog[i])
		if !onto.IsFull() {
			continue
		}
		if hadIt, err := s.project.Git.Descends(ctx, reflog[i-1].To, onto); err != nil || hadIt {
			continue
		}
		answer, _ := landed.Check(ctx, s.project, landed.Question{Tip: onto, Default: base.Tip})
		if answer.Landed && answer.How != landed.Ancestry {
			return onto
		}
		break
	}
	return ""
}
