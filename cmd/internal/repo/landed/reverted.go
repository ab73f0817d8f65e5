package landed

import (
	"context"
	"maps"
	"slices"

	"fr/cmd/internal/repo"
	"fr/gitops"
)

// Reverted returns the sorted paths of a landed branch whose changes the default branch has since reverted. A
// later edit of the same lines is not a revert, and neither is a revert that was itself reverted. An error means
// unknown.
func Reverted(ctx context.Context, p *repo.Project, q Question) (paths []string, err error) {
	h, err := openHistory(p, q.Tip, q.Default)
	if err != nil {
		return nil, err
	}
	defer h.Close()

	bases, merge, err := h.basesBeforeMerge(ctx, q)
	if slices.Contains(bases, q.Tip) {
		bases, err = h.basesBeforeFastForward(ctx, q.Tip)
	}
	if err != nil || len(bases) == 0 {
		return nil, err
	}
	files, err := h.readFiles(ctx, q, bases, bases[0])
	if err != nil {
		return nil, err
	}
	var changed []*file
	for _, f := range files {
		if f.newest() != f.tip {
			changed = append(changed, f)
		}
	}
	err = h.compareEach(ctx, changed, func(f *file, c *comparer) {
		if f.reverted(c, merge) {
			paths = append(paths, f.path)
		}
	})
	slices.Sort(paths)
	return paths, err
}

// basesBeforeFastForward finds where a fast-forwarded branch began. History does not show that, so it reads the
// reflogs of the local branches at tip. If they don't show it either, only the tip counts as the branch's work.
func (h history) basesBeforeFastForward(ctx context.Context, id gitops.OID) ([]gitops.OID, error) {
	tip, err := h.Commit(ctx, id)
	if err == nil && len(tip.Parents) == 0 && h.Shallow {
		return nil, errShallow
	} else if err != nil || len(tip.Parents) == 0 {
		return nil, err
	}
	branches, err := h.project.Git.Branches(ctx)
	if err != nil {
		return nil, err
	}
	own := map[gitops.OID]gitops.Commit{tip.ID: tip}
	for branch, at := range branches.Local {
		if at != tip.ID {
			continue
		}
		commits, err := h.commitsMadeOn(ctx, branch, tip.ID, "")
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
	return h.MergeBases(ctx, tip.ID, others...)
}

// reverted reports whether the mainline has undone one of the branch's changes to the file, and not made it again.
// A change is given as the hunks that undoing it would bring back.
func (f *file) reverted(c *comparer, merge gitops.OID) bool {
	changes := []diff{c.branchDiff(f.base)}
	for _, s := range f.steps {
		// Rebased commits can be reverted one at a time. The change since the first step stands in for the net
		// change, which is empty once the branch has merged its own squash commit.
		original, after := c.branchDiff(f.steps[0].from), c.branchDiff(s.to)
		for _, change := range []diff{c.branchDiff(s.from).without(after), original.without(after)} {
			if !s.isMerge() && !slices.ContainsFunc(change, after.touches) && slices.ContainsFunc(change, original.touches) {
				changes = append(changes, change)
			}
		}
	}
	// undone has the changes whose last trace is their undoing. One that has only ever been undone may have arrived
	// later in another form, so it is not counted.
	undone, arrived := map[int]bool{}, map[int]bool{}
	previous, landed := changes[0], len(changes[0]) == 0
	for i, v := range append([]version{f.base}, f.versions...) {
		d := c.diff(v)
		if !landed && i > 0 && (f.commits[i-1].ID == merge || !slices.ContainsFunc(changes[0], d.touches)) {
			// Add the change as it arrived, which a resolved conflict may have made different.
			changes, landed = append(changes, previous.without(d)), true
		}
		for n, change := range changes {
			switch {
			case !slices.ContainsFunc(change, d.touches):
				undone[n], arrived[n] = false, true
			case len(change.without(d)) == 0:
				undone[n] = arrived[n] || i == len(f.versions)
			default:
				arrived[n] = true
			}
		}
		previous = d
	}
	return slices.Contains(slices.Collect(maps.Values(undone)), true)
}
