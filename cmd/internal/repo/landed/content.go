package landed

import (
	"context"
	"maps"
	"slices"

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
		deliveries := map[gitops.OID]bool{}
		for _, f := range files {
			for i, v := range f.versions {
				if slices.ContainsFunc(f.steps, func(s step) bool { return s.to == v }) {
					deliveries[f.commits[i].ID] = true
				}
			}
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
			if method := f.landed(c, deliveries); method == "" || !f.countsAgree(c) {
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
// mainline agrees with the tip there. It is owed again if one of the branch's drafts arrives there later.
// deliveries has the mainline commits that brought some file exactly as the branch once had it.
func (f *file) landed(c *comparer, deliveries map[gitops.OID]bool) Method {
	net, drafts := c.branchDiff(f.base), f.drafts(c)
	owed, how, previous := net.places(), Patches, net
	var edited int64
	for _, s := range f.steps {
		edited = max(edited, s.commit.Committed)
	}
	for i, v := range f.versions {
		if len(owed) == 0 && len(drafts) == 0 && how == Content {
			break
		}
		d, wasOwed := c.diff(v), len(owed)
		agrees := func(p place, _ bool) bool { return !d.differsAt(p) }
		maps.DeleteFunc(owed, agrees)
		delivers := deliveries[f.commits[i].ID] || len(owed) < wasOwed
		if !slices.ContainsFunc(net, d.touches) {
			how = Content
		}
		for _, made := range c.changes(previous, d) {
			unmatched := true
			for _, draft := range drafts {
				if draft.deletion != v.Exists() && draft.resembles(made, f.commits[i], delivers) {
					maps.Copy(owed, diff{draft.hunk}.places())
					if unmatched && !draft.arrived { // a draft that the branch made twice can arrive twice
						draft.arrived, unmatched = true, false
					}
				}
			}
		}
		maps.DeleteFunc(owed, agrees)
		// Once the mainline has had a draft and then the branch's correction, a return to the draft is its own revert.
		// A correction that is older than the branch's last edit may not be the branch's.
		drafts = slices.DeleteFunc(drafts, func(draft *draft) bool {
			return draft.arrived && !d.touches(draft.hunk) && f.commits[i].Committed >= edited
		})
		previous = d
	}
	if len(owed) > 0 {
		return ""
	}
	return how
}
