package landed

import (
	"context"
	"fmt"
	"slices"

	"fr/gitops"
)

// Reverted returns the sorted paths of a landed branch whose changes the default branch has since reverted. A
// later edit of the same lines is not a revert, and neither is a revert that was itself reverted. An error means
// unknown.
func Reverted(ctx context.Context, repo *gitops.Repo, q Question) ([]string, error) {
	history, err := repo.OpenHistory(q.Tip, q.Default)
	if err != nil {
		return nil, err
	}
	defer history.Close()

	bases, err := history.MergeBases(ctx, q.Tip, q.Default)
	if err != nil {
		return nil, err
	}
	if len(bases) == 0 {
		if history.Shallow {
			return nil, errShallow
		}
		return nil, nil
	}
	line, err := readMainline(ctx, history, q.Default, bases)
	if err != nil {
		return nil, err
	}
	var merged map[string]change
	ancestor := slices.Contains(bases, q.Tip)
	if ancestor {
		if bases, merged, err = basesBeforeLanding(ctx, repo, history, q.Tip, line[0]); err != nil || len(bases) == 0 {
			return nil, err
		}
	}
	work, err := readWork(ctx, history, q.Tip, bases)
	if err != nil {
		return nil, err
	}
	if err := work.trace(ctx, history, line); err != nil {
		return nil, err
	}

	reverted, err := decideInBatches(ctx, history, work.files, func(p *probe) bool {
		changes := p.contributions()
		if c, ok := merged[p.path]; ok {
			changes = append(changes, c)
		}
		return slices.ContainsFunc(changes, func(c change) bool { return p.isReverted(c, ancestor) })
	})
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, f := range work.files {
		if undone, decided := reverted[f]; !decided {
			return nil, fmt.Errorf("%q has changed too often on the default branch to tell whether it was reverted", f.path)
		} else if undone {
			paths = append(paths, f.path)
		}
	}
	return paths, nil
}

// basesBeforeLanding returns the merge bases that a branch had before it landed. entry is the first mainline
// commit that contains tip. If entry is a merge, the function also returns what the merge changed.
func basesBeforeLanding(
	ctx context.Context, repo *gitops.Repo, history *gitops.History, tip, entry gitops.OID,
) ([]gitops.OID, map[string]change, error) {
	commit, err := history.Commit(ctx, entry)
	if err != nil {
		return nil, nil, err
	}
	if len(commit.Parents) == 0 {
		if history.Shallow {
			return nil, nil, errShallow
		}
		return nil, nil, nil
	}
	if entry == tip {
		bases, err := basesBeforeFastForward(ctx, repo, history, commit)
		return bases, nil, err
	}
	bases, err := history.MergeBases(ctx, tip, commit.Parents[0])
	if err != nil {
		return nil, nil, err
	}
	if len(bases) == 0 && history.Shallow {
		return nil, nil, errShallow
	}
	edits, err := history.Edits(ctx, []gitops.Comparison{{From: commit.Parents[0], To: entry}}, nil)
	merged := map[string]change{}
	for _, edit := range edits[entry] {
		merged[edit.Path] = change{edit.Before, edit.After}
	}
	return bases, merged, err
}

// basesBeforeFastForward finds where a fast-forwarded branch began. History does not show that, so it reads the
// reflogs of the local branches at tip. If they don't show it either, only the tip counts as the branch's work.
func basesBeforeFastForward(ctx context.Context, repo *gitops.Repo, history *gitops.History, tip gitops.Commit) ([]gitops.OID, error) {
	branches, err := repo.Branches(ctx)
	if err != nil {
		return nil, err
	}
	own := map[gitops.OID]gitops.Commit{tip.ID: tip}
	for branch, at := range branches.Local {
		if at != tip.ID {
			continue
		}
		commits, err := commitsMadeOn(ctx, repo, history, branch, tip.ID, "")
		if err != nil {
			return nil, err
		}
		for _, commit := range commits {
			own[commit.ID] = commit
		}
	}
	var others []gitops.OID
	for commit, isOwn := tip, true; isOwn && len(commit.Parents) > 0; {
		others = append(others, commit.Parents[1:]...)
		parent := commit.Parents[0]
		commit, isOwn = own[parent]
		if !isOwn || len(commit.Parents) == 0 {
			others = append(others, parent)
		}
	}
	return history.MergeBases(ctx, tip.ID, others...)
}

// contributions returns the changes to a file whose undoing counts as a revert: the branch's net change, and
// each commit's change, because rebased commits can be reverted one at a time.
func (p *probe) contributions() []change {
	var changes []change
	if p.net.from != p.net.to {
		changes = append(changes, p.net)
		// Add the change as it arrived on the mainline, where other people's edits may have surrounded it.
		if i, found := p.firstHolding(0, p.net); found && i > 0 {
			changes = append(changes, change{p.versions[i-1].Entry, p.versions[i].Entry})
		}
	}
	for _, s := range p.steps {
		if s.merge {
			continue
		}
		// Also try the cumulative change up to this step. It replaces the net change, which is empty once the
		// branch has merged its own squash commit.
		for _, c := range []change{s.change, {p.original(), s.to}} {
			if !slices.Contains(changes, c) && p.holds(p.net.to, c) && !p.holds(p.original(), c) {
				changes = append(changes, c)
			}
		}
	}
	return changes
}

// isReverted finds the newest version that holds either c or its inverse, and reports whether it holds the
// inverse. A version that holds neither has edited the same lines. ancestor is set if even the oldest version is
// from after the branch landed.
func (p *probe) isReverted(c change, ancestor bool) bool {
	for i, v := range slices.Backward(p.versions) {
		if p.holds(v.Entry, c) {
			return false
		}
		if p.holds(v.Entry, c.inverse()) {
			// If every version up to here holds the inverse, nothing was reverted: the change arrived later, in another form.
			return ancestor || i == len(p.versions)-1 ||
				slices.ContainsFunc(p.versions[:i], func(older version) bool { return !p.holds(older.Entry, c.inverse()) })
		}
	}
	return false
}
