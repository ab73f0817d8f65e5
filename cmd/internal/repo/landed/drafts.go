package landed

import (
	"maps"
	"strings"

	"fr/gitops"
)

// draft is a change that the branch made and later rewrote or took back. The difference between the merge base and
// the tip does not show it, but the default branch may have been given it.
type draft struct {
	change
	commit *gitops.Commit
	// deletion is set if the draft deleted the file.
	deletion bool
	// takenBack is set if the branch had the tip's lines there before the draft too. That the default branch once had
	// those lines then proves nothing.
	takenBack bool
	// arrived is set once the default branch has had the draft.
	arrived bool
}

func (f *file) drafts(c *comparer) (drafts []*draft) {
	var neverAgreed map[place]bool
	for i, s := range f.steps {
		before := c.branchDiff(s.from)
		if i == 0 {
			neverAgreed = before.places()
		}
		maps.DeleteFunc(neverAgreed, func(p place, _ bool) bool { return !before.differsAt(p) })
		for _, made := range c.changes(before, c.branchDiff(s.to)) {
			if s.isMerge() && i > 0 && c.branchDiff(f.steps[i-1].to).has(made.hunk) {
				continue // the merge only kept an earlier draft
			}
			d := &draft{change: made, commit: s.commit, deletion: !s.to.Exists()}
			for p := made.first; p <= made.last; p++ {
				d.takenBack = d.takenBack || !neverAgreed[p]
			}
			drafts = append(drafts, d)
		}
	}
	return drafts
}

// resembles reports whether a change that a mainline commit made may be the draft's arrival. delivers is set if that
// commit brought other work of the branch.
func (d *draft) resembles(c change, commit gitops.Commit, delivers bool) bool {
	if c.last < d.first || d.last < c.first {
		return false
	}
	// A draft that was only rewritten can follow the tip's lines only if its own commit was picked out of order.
	if !d.takenBack && commit.Authorship != d.commit.Authorship {
		return false
	}
	// Overlooking a draft would give a false "landed", so any likeness counts: a line that it added, or for a draft
	// that added none, no other new line. A commit that delivers may also have reworded it on the way in.
	unlike := len(d.added) > 0
	for line := range c.added {
		if d.added[line] || delivers {
			return true
		}
		unlike = unlike || !strings.Contains(d.text, line)
	}
	return !unlike
}
