package landed

import (
	"context"
	"regexp"
	"slices"

	"fr/gitops"
)

// HasOwnWork tells a branch that has commits made on it from one that is fresh,
// was only moved onto other people's commits, or only merged them in. base is
// the commit that the workspace started from, or "" if unknown.
//
// History can't tell who moved a branch, so the evidence is its reflog. Without
// one, as in any other doubt, the answer is false.
func HasOwnWork(ctx context.Context, repo *gitops.Repo, branch string, base gitops.OID, q Question) (bool, error) {
	if q.Tip == base {
		return false, nil
	}
	history, err := repo.OpenHistory(q.Tip)
	if err != nil {
		return false, err
	}
	defer history.Close()

	commits, err := commitsMadeOn(ctx, repo, history, branch, q.Tip, base)
	if err != nil {
		return false, err
	}
	commits = slices.DeleteFunc(commits, func(c gitops.Commit) bool { return len(c.Parents) > 1 })
	edits, err := history.Edits(ctx, parentComparisons(commits), nil)
	return slices.ContainsFunc(commits, func(c gitops.Commit) bool { return len(edits[c.ID]) > 0 }), err
}

// commitsMadeOn returns the commits of tip, since base, that were made on the branch
// or are rebased copies of such.
func commitsMadeOn(ctx context.Context, repo *gitops.Repo, history *gitops.History, branch string, tip, base gitops.OID) ([]gitops.Commit, error) {
	// makesCommit matches the reflog messages of the commands that write a new commit.
	makesCommit := regexp.MustCompile(`^(commit( \([a-z-]+\))?|cherry-pick|revert|am): |^(merge|pull)\b.*: Merge made by `)
	// reusesCommit is the exception, from `cherry-pick --ff`.
	reusesCommit := regexp.MustCompile(`^cherry-pick: fast-forward$`)
	reflog, err := repo.Reflog(ctx, branch)
	if err != nil {
		return nil, err
	}
	made := map[gitops.OID]bool{}
	var include, exclude []gitops.OID
	for i, entry := range reflog {
		if makesCommit.MatchString(entry.Message) && !reusesCommit.MatchString(entry.Message) {
			made[entry.To], include = true, append(include, entry.To)
		} else if i == 0 {
			exclude = append(exclude, entry.To)
		}
	}
	if len(made) == 0 {
		return nil, nil
	}
	if present, err := history.HasCommit(ctx, base); err != nil {
		return nil, err
	} else if present {
		exclude = append(exclude, base)
	}

	originals, err := history.Commits(ctx, include, exclude)
	if err != nil {
		return nil, err
	}
	madeAt := map[string]int64{}
	for _, commit := range originals {
		if at, seen := madeAt[commit.Authorship]; made[commit.ID] && (!seen || commit.Committed < at) {
			madeAt[commit.Authorship] = commit.Committed
		}
	}
	commits, err := history.Commits(ctx, []gitops.OID{tip}, exclude)
	return slices.DeleteFunc(commits, func(c gitops.Commit) bool {
		// An older commit of the same authorship is one that the branch amended or picked.
		at, own := madeAt[c.Authorship]
		return !own || c.Committed < at
	}), err
}
