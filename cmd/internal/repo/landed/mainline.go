package landed

import (
	"context"
	"fmt"
	"slices"

	"fr/gitops"
)

// readMainline returns the first-parent line of head, oldest first, as far back
// as it descends from all of bases. An earlier commit proves nothing: it would
// seem to hold any change by which the branch undoes the base.
func readMainline(ctx context.Context, history *gitops.History, head gitops.OID, bases []gitops.OID) ([]gitops.OID, error) {
	commits, err := history.Commits(ctx, []gitops.OID{head}, bases)
	if err != nil {
		return nil, err
	}
	line := firstParents(commits, head, descendants(commits, bases))
	if len(line) == 0 {
		return nil, fmt.Errorf("git found no way from %s to its merge base", head)
	}
	return line, nil
}

// firstParents returns the line that leads to head within a set, oldest first.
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

// descendants returns those that have every base in their history, a sole base
// included. The commits come after their parents.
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
