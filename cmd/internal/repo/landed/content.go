package landed

import (
	"context"
	"slices"
	"strings"

	"fr/gitops"
)

// checkContent looks for each file's change among its versions on the mainline. With several merge bases, the
// change from each of them must have landed.
func (h history) checkContent(ctx context.Context, q Question, bases []gitops.OID) (Answer, error) {
	how := Content
	var missing []string
	for _, base := range bases {
		files, err := h.readFiles(ctx, q, bases, base)
		if err != nil {
			return Answer{}, err
		}
		var undecided []*file
		for _, f := range files {
			// Object names settle most files, so that their content need not be read.
			hasDrafts := slices.ContainsFunc(f.steps, func(s step) bool { return s.to != f.tip })
			switch {
			case f.newest() == f.tip || (!hasDrafts && slices.Contains(f.versions, f.tip)):
			case len(f.versions) == 0:
				missing = append(missing, f.path)
			default:
				undecided = append(undecided, f)
			}
		}
		err = h.compareEach(ctx, undecided, func(f *file, c *comparer) {
			if method := f.landed(c); method == "" {
				missing = append(missing, f.path)
			} else if method == Patches {
				how = Patches
			}
		})
		if err != nil {
			return Answer{}, err
		}
	}
	if len(missing) > 0 {
		slices.Sort(missing)
		return Answer{Missing: slices.Compact(missing)}, nil
	}
	return Answer{Landed: true, How: how}, nil
}

// landed returns how the file landed, or "". Each place that the branch changed is owed until a version on the
// mainline agrees with the tip there. It is owed again if a later version has one of the branch's drafts there.
func (f *file) landed(c *comparer) Method {
	net, drafts := c.branchDiff(f.base), f.drafts(c)
	owed, how := net.places(), Patches
	for _, v := range f.versions {
		if len(owed) == 0 && len(drafts) == 0 && how == Content {
			break
		}
		d := c.diff(v)
		if !slices.ContainsFunc(net, d.touches) {
			how = Content
		}
		for _, draft := range drafts {
			if draft.isIn(d) {
				owed = append(owed, diff{draft.hunk}.places()...)
			}
		}
		slices.Sort(owed)
		owed = slices.DeleteFunc(slices.Compact(owed), func(p place) bool { return !d.differsAt(p) })
	}
	if len(owed) > 0 {
		return ""
	}
	return how
}

// draft is a change that the branch made and later rewrote or took back. The difference between the merge base and
// the tip does not show it, but the default branch may have been given it.
type draft struct {
	hunk
	// added has the lines that the draft brought, and that the tip has nowhere.
	added map[string]bool
	// changed has the places at which it first differed from the tip.
	changed []place
}

func (f *file) drafts(c *comparer) (drafts []draft) {
	for _, s := range f.steps {
		before, old := c.branchDiff(s.from), map[string]bool{}
		for _, h := range before.without(c.branchDiff(s.to)) {
			for line := range strings.Lines(h.text) {
				old[line] = true
			}
		}
		for _, h := range c.branchDiff(s.to).without(before) {
			added := map[string]bool{}
			for line := range strings.Lines(h.text) {
				if _, inTip := c.index[line]; !inTip && !old[line] {
					added[line] = true
				}
			}
			drafts = append(drafts, draft{h, added, slices.DeleteFunc(diff{h}.places(), before.differsAt)})
		}
	}
	return drafts
}

// isIn reports whether a version may have the draft. It errs towards yes, which can only keep a workspace.
func (dr draft) isIn(d diff) bool {
	switch {
	case len(dr.added) > 0:
		return slices.ContainsFunc(d.touching(dr.hunk), func(h hunk) bool {
			return slices.ContainsFunc(slices.Collect(strings.Lines(h.text)), func(line string) bool { return dr.added[line] })
		})
	case len(dr.changed) > 0:
		return !slices.ContainsFunc(dr.changed, func(p place) bool { return !d.differsAt(p) })
	}
	return d.has(dr.hunk)
}
