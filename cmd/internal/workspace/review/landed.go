package review

import (
	"context"
	"fmt"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/repo/landed"
	"fr/forge"
	"fr/gitops"
)

// landing says how far a workspace's commits have got.
type landing string

const (
	notLanded landing = ""
	// notFetched means that the forge has merged them, but the base as last fetched lacks them. They can still overlap with others.
	notFetched landing = "not_fetched"
	onBase     landing = "on_base"
)

// findLanded marks the subjects whose commits are all on the default branch. As for gc, a branch must have had work of its own.
func (c *comparison) findLanded(ctx context.Context, subjects []*subject) {
	key := func(s *subject) string {
		return digest(c.setting, fmt.Sprint(c.question(s), s.hasMergedPR(), s.position().Base.Start))
	}
	open := slices.DeleteFunc(slices.Clone(subjects), func(s *subject) bool { return s.memory.Landed.Key == key(s) })
	excluded := c.cannotHaveLanded(ctx, open)
	iter.ForEach(open, func(each **subject) {
		s, hasLanded := *each, false
		var err error
		if !excluded[s] || (s.hasMergedPR() && c.isComparable(s)) {
			hasLanded, err = c.hasLanded(ctx, s)
		}
		s.memory.Landed, s.learned = remembered[landing]{Key: key(s)}, true
		switch {
		case err != nil:
			s.memory.Landed.Key = ""
			s.doubt(err, Merged)
		case hasLanded && excluded[s]:
			s.memory.Landed.Value = notFetched
		case hasLanded:
			s.memory.Landed.Value = onBase
		}
	})
	for _, s := range subjects {
		if s.memory.Landed.Value != notLanded {
			s.merged, s.Unpushed, s.NeedsForce = true, new(0), false
		}
	}
}

func (c *comparison) question(s *subject) landed.Question {
	question := landed.Question{Tip: s.work.head, Default: c.mainline.Tip}
	if pr := s.Seen.PR; s.hasMergedPR() && pr.Base == c.mainline.Branch {
		question.MergedHead = gitops.OID(pr.Head)
	}
	return question
}

func (s *subject) hasMergedPR() bool {
	pr := s.Seen.PR
	return pr != nil && pr.State == forge.Merged && !pr.EndedAt.Before(s.Workspace.Record.CreatedAt.Time())
}

// isComparable reports whether there is a default branch, other than the subject's own.
func (c *comparison) isComparable(s *subject) bool {
	return s.branch() != c.mainline.Branch && c.mainline.Tip != ""
}

// cannotHaveLanded picks out, with two git calls for all, the subjects that the default branch as last fetched certainly lacks. They are
// usually all of them.
func (c *comparison) cannotHaveLanded(ctx context.Context, subjects []*subject) map[*subject]bool {
	excluded := map[*subject]bool{}
	var diverged []*subject
	commits := []gitops.OID{c.mainline.Tip}
	for _, s := range subjects {
		switch at := s.position(); {
		case !c.isComparable(s):
			excluded[s] = true
		case at.Base.Stacked, at.Ahead == 0:
		case at.Behind == 0:
			excluded[s] = true
		default:
			diverged, commits = append(diverged, s), append(commits, s.work.head)
		}
	}
	if len(diverged) == 0 || c.prepare(ctx, commits...) != nil {
		return excluded
	}
	since := func(s *subject, commit gitops.OID) gitops.Draft {
		return gitops.Draft{Tree: c.trees[commit], Parent: s.position().Base.Start}
	}
	var drafts []gitops.Draft
	for _, s := range diverged {
		drafts = append(drafts, since(s, s.work.head), since(s, c.mainline.Tip))
	}
	differences, err := c.trial.Differences(ctx, drafts, false)
	for _, s := range diverged { // a change has not landed if the default branch has changed none of its files
		theirs := differences[since(s, c.mainline.Tip)].Paths
		excluded[s] = err == nil && len(touching([][]string{differences[since(s, s.work.head)].Paths, theirs})) == 0
	}
	return excluded
}

func (c *comparison) hasLanded(ctx context.Context, s *subject) (bool, error) {
	question, record := c.question(s), s.Workspace.Record
	switch {
	case question.MergedHead == question.Tip:
		return true, nil
	case c.project.Git.IsPartial(): // a closer look could fetch
		return false, nil
	case !s.hasMergedPR():
		hasWork, err := landed.HasOwnWork(ctx, c.project, record.Branch, gitops.OID(record.BaseSHA), question)
		if err != nil || !hasWork {
			return false, err
		}
	}
	answer, err := landed.Check(ctx, c.project, question)
	return answer.Landed, err
}
