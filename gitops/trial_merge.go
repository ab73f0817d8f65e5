package gitops

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"
)

// TrialMerge asks for a merge of two drafts. Git finds the merge base from their parents, so giving both the same parent chooses it.
type TrialMerge struct{ Ours, Theirs Draft }

// MergeOutcome is the result of a TrialMerge. The files of Tree may hold conflict markers.
type MergeOutcome struct {
	Tree      OID
	Conflicts []string
	Err       error
}

// Merge makes the merges as `git merge` would. With git 2.39 or later, any number of them takes one process.
func (t *Trial) Merge(ctx context.Context, merges []TrialMerge) (map[TrialMerge]MergeOutcome, error) {
	outcomes := map[TrialMerge]MergeOutcome{}
	var distinct []TrialMerge
	var sides [][2]OID
	for _, merge := range merges {
		if _, seen := outcomes[merge]; seen {
			continue
		}
		ours, oursErr := t.Commit(merge.Ours)
		theirs, theirsErr := t.Commit(merge.Theirs)
		if err := errors.Join(oursErr, theirsErr); err != nil {
			return nil, err
		}
		outcomes[merge], distinct, sides = MergeOutcome{}, append(distinct, merge), append(sides, [2]OID{ours, theirs})
	}
	found := t.mergeTogether(ctx, sides)
	// That stops at the first merge that fails, and an older git does none.
	found = append(found, iter.Map(sides[len(found):], func(pair *[2]OID) (outcome MergeOutcome) {
		outcome.Tree, outcome.Conflicts, outcome.Err = t.history.MergeTrees(ctx, pair[0], pair[1])
		return outcome
	})...)
	for i, outcome := range found {
		for j, name := range outcome.Conflicts { // git renames a file that is in the way of a folder
			outcome.Conflicts[j] = strings.TrimSuffix(strings.TrimSuffix(name, "~"+string(sides[i][0])), "~"+string(sides[i][1]))
		}
		slices.Sort(outcome.Conflicts)
		outcome.Conflicts = slices.Compact(outcome.Conflicts)
		outcomes[distinct[i]] = outcome
	}
	return outcomes, context.Cause(ctx)
}

// mergeTogether merges the pairs of commits in one process, and returns the outcomes of those that it finished.
func (t *Trial) mergeTogether(ctx context.Context, sides [][2]OID) (outcomes []MergeOutcome) {
	if len(sides) == 0 {
		return nil
	}
	var input strings.Builder
	for _, pair := range sides {
		input.WriteString(string(pair[0]+" "+pair[1]) + "\n")
	}
	out, _ := t.history.git.feed(ctx, input.String(),
		"merge-tree", "--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories")
	// Each outcome is a status, a tree, the paths that conflict, and an empty field.
	for {
		text, rest, complete := strings.Cut(out, "\x00\x00")
		fields := strings.Split(text, "\x00")
		if !complete || len(fields) < 2 || !OID(fields[1]).IsFull() {
			return outcomes
		}
		outcomes, out = append(outcomes, MergeOutcome{Tree: OID(fields[1]), Conflicts: fields[2:]}), rest
	}
}
