package landed

import (
	"context"
	"regexp"
	"slices"

	"fr/cmd/internal/repo"
	"fr/gitops"
)

// HasOwnWork reports whether commits were made on a branch. It is false for a branch that is new, was only moved
// to other people's commits, or only merged them in. base is the commit that the workspace started from, or ""
// if that is unknown.
//
// Commits don't record which branch they were made on, so the evidence is the branch's reflog. Without a reflog,
// as in any other doubt, the answer is false.
func HasOwnWork(ctx context.Context, p *repo.Project, branch string, base gitops.OID, q Question) (bool, error) {
	if q.Tip == base {
		return false, nil
	}
	h, err := openHistory(p, q.Tip)
	if err != nil {
		return false, err
	}
	defer h.Close()

	memory := h.memory("own work", p.Git.CommonDir, branch, string(base), string(q.Tip))
	if last := memory.recall(); last.OwnWork != nil {
		return *last.OwnWork, nil
	}
	commits, err := h.commitsMadeOn(ctx, branch, q.Tip, base)
	if err != nil {
		return false, err
	}
	commits = slices.DeleteFunc(commits, func(c gitops.Commit) bool { return len(c.Parents) > 1 })
	if err := h.fetchTrees(ctx, withFirstParent(commits)); err != nil {
		return false, err
	}
	edits, err := h.Edits(ctx, withFirstParent(commits), nil)
	if err != nil {
		return false, err
	}
	own := slices.ContainsFunc(commits, func(c gitops.Commit) bool { return len(edits[c.ID]) > 0 })
	memory.store(verdict{OwnWork: &own})
	return own, nil
}

// commitsMadeOn returns the commits between base and tip that were made on the branch, or are rebased copies of
// commits that were.
func (h history) commitsMadeOn(ctx context.Context, branch string, tip, base gitops.OID) ([]gitops.Commit, error) {
	// makesCommit matches the reflog messages of the commands that write a new commit.
	makesCommit := regexp.MustCompile(`^(commit( \([a-z-]+\))?|cherry-pick|revert|am): |^(merge|pull)\b.*: Merge made by `)
	// reusesCommit is the exception: `cherry-pick --ff` moves the branch to an existing commit.
	const reusesCommit = "cherry-pick: fast-forward"
	reflog, err := h.project.Git.Reflog(ctx, branch)
	if err != nil {
		return nil, err
	}
	made := map[gitops.OID]bool{}
	var include, exclude []gitops.OID
	for i, entry := range reflog {
		if makesCommit.MatchString(entry.Message) && entry.Message != reusesCommit {
			made[entry.To], include = true, append(include, entry.To)
		} else if i == 0 {
			exclude = append(exclude, entry.To)
		}
	}
	if len(made) == 0 {
		return nil, nil
	}
	if present, err := h.HasCommit(ctx, base); err != nil {
		return nil, err
	} else if present {
		exclude = append(exclude, base)
	}

	originals, err := h.Commits(ctx, include, exclude)
	if err != nil {
		return nil, err
	}
	madeAt := map[string]int64{}
	for _, commit := range originals {
		if at, seen := madeAt[commit.Authorship]; made[commit.ID] && (!seen || commit.Committed < at) {
			madeAt[commit.Authorship] = commit.Committed
		}
	}
	commits, err := h.Commits(ctx, []gitops.OID{tip}, exclude)
	return slices.DeleteFunc(commits, func(c gitops.Commit) bool {
		// An older commit with the same authorship is the original of one that the branch amended or cherry-picked.
		at, own := madeAt[c.Authorship]
		return !own || c.Committed < at
	}), err
}
