package landed

import (
	"context"
	"fmt"
	"slices"

	"fr/gitops"
)

// readMainline returns the first-parent history of head, oldest first, limited to the commits that descend from
// all of bases. An earlier commit is no evidence: if the branch reverts something in the merge base, a commit
// from before that would seem to contain the revert.
func readMainline(ctx context.Context, history *gitops.History, head gitops.OID, bases []gitops.OID) ([]gitops.OID, error) {
	commits, err := history.Commits(ctx, []gitops.OID{head}, bases)
	if err != nil {
		return nil, err
	}
	line := firstParents(commits, head, descendants(commits, bases))
	if len(line) == 0 {
		return nil, fmt.Errorf("git found no history between %s and its merge base", head)
	}
	return line, nil
}

// firstParents follows first parents from head while they are in the set within, and returns them oldest first.
func firstParents(commits []gitops.Commit, head gitops.OID, within map[gitops.OID]bool) []gitops.OID {
	parent := make(map[gitops.OID]gitops.OID, len(commits))
	for _, commit := range commits {
		if len(commit.Parents) > 0 {
			parent[commit.ID] = commit.Parents[0]
		}
	}
	var line []gitops.OID
	for id := head; within[id]; id = parent[id] {
		line = append(line, id)
	}
	slices.Reverse(line)
	return line
}

// descendants returns the set of commits that have every base in their history. If there is only one base, the
// set includes it. commits must list each commit after its parents.
func descendants(commits []gitops.Commit, bases []gitops.OID) map[gitops.OID]bool {
	reached := map[gitops.OID]int{}
	for _, base := range bases {
		from := map[gitops.OID]bool{base: true}
		reached[base]++
		for _, commit := range commits {
			if slices.ContainsFunc(commit.Parents, func(id gitops.OID) bool { return from[id] }) {
				from[commit.ID] = true
				reached[commit.ID]++
			}
		}
	}
	all := make(map[gitops.OID]bool, len(reached))
	for id, count := range reached {
		all[id] = count == len(bases)
	}
	return all
}
