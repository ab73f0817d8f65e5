package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"fr/gitops"
)

// pair is two workspaces that touch the same path. If only one is stacked, or one is above the other, that one is first.
type pair struct {
	first, second *subject
	files         []string
	err           error
}

func newPair(a, b *subject) *pair {
	if cmp.Or(cmp.Compare(len(b.parents()), len(a.parents())), cmp.Compare(a.branch(), b.branch())) > 0 {
		a, b = b, a
	}
	return &pair{first: a, second: b}
}

// parents returns the branches that the subject is stacked on, the nearest first.
func (s *subject) parents() []string {
	if base := s.position().Base; base.Stacked {
		return append([]string{base.Branch}, base.Below...)
	}
	return nil
}

func (p *pair) key() string {
	return digest(p.first.memory.Change.Key, p.second.memory.Change.Key, fmt.Sprint(p.isStack()))
}

func (p *pair) isStack() bool { return slices.Contains(p.first.parents(), p.second.branch()) }

// touching returns the pairs of lists in which one has a path of the other, or a folder above it. It takes time in proportion to the
// paths and the pairs that it finds, not to all pairs.
func touching(lists [][]string) [][2]int {
	holders := map[string][]int{}
	for i, paths := range lists {
		for _, name := range paths {
			holders[name] = append(holders[name], i)
		}
	}
	found := map[[2]int]bool{}
	for i, paths := range lists {
		seen := map[string]bool{}
		for _, name := range paths {
			for ; name != "." && !seen[name]; name = path.Dir(name) {
				seen[name] = true
				for _, j := range holders[name] {
					if i != j {
						found[[2]int{min(i, j), max(i, j)}] = true
					}
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
}

// findOverlaps adds to each subject the others with whose change its own would not merge.
func (c *comparison) findOverlaps(ctx context.Context, subjects []*subject) {
	var lists [][]string
	for _, s := range subjects {
		lists = append(lists, s.memory.Change.Value.Paths)
	}
	var pairs, unmerged []*pair
	for _, indexes := range touching(lists) {
		p := newPair(subjects[indexes[0]], subjects[indexes[1]])
		files, isKnown := p.first.memory.Overlaps[p.key()]
		if isKnown {
			p.files, pairs = files, append(pairs, p)
		} else if p.first.listed || p.second.listed {
			pairs, unmerged = append(pairs, p), append(unmerged, p)
		}
	}
	err := c.mergePairs(ctx, unmerged)
	for _, p := range unmerged {
		p.first.learned, p.err = true, cmp.Or(p.first.err, p.second.err, p.err, err)
	}
	for _, s := range subjects {
		s.memory.Overlaps = map[string][]string{}
	}
	for _, p := range pairs {
		if p.err == nil {
			p.first.memory.Overlaps[p.key()] = p.files
		}
		p.report(p.first, p.second)
		p.report(p.second, p.first)
	}
}

func (p *pair) report(s, other *subject) {
	if p.err != nil {
		s.doubt(fmt.Errorf("compare with %s: %w", other.branch(), p.err), Overlap)
	} else if len(p.files) > 0 {
		s.Overlaps = append(s.Overlaps, Clash{Branch: other.branch(), Files: p.files})
	}
}

// mergePairs finds the files in which each pair conflicts.
func (c *comparison) mergePairs(ctx context.Context, pairs []*pair) error {
	involved := map[*subject]bool{}
	for _, p := range pairs {
		involved[p.first], involved[p.second] = true, true
	}
	c.snapshot(ctx, slices.Collect(maps.Keys(involved)))
	merges := map[*pair]gitops.TrialMerge{}
	for _, p := range pairs {
		if a, b := p.first, p.second; a.err == nil && b.err == nil {
			merges[p] = gitops.TrialMerge{
				Ours: gitops.Draft{Tree: a.tree, Parent: a.work.head}, Theirs: gitops.Draft{Tree: b.tree, Parent: b.work.head},
			}
		}
	}
	if err := c.merge(ctx, merges); err != nil {
		return err
	}
	// If the two start from different commits, the conflict may be between one of them and the commits in between.
	return c.mergeOnSameBase(ctx, slices.DeleteFunc(slices.Clone(pairs), func(p *pair) bool {
		return len(p.files) == 0 || (p.first.pendingFrom() == p.second.pendingFrom() && !p.isStack())
	}))
}

// mergeOnSameBase moves both changes of each pair onto the base of the first, and merges them there.
func (c *comparison) mergeOnSameBase(ctx context.Context, pairs []*pair) error {
	if len(pairs) == 0 {
		return nil
	}
	moves := map[*pair][2]gitops.TrialMerge{}
	var all []gitops.TrialMerge
	for _, p := range pairs {
		onto, from := p.first.position().Base.Tip, p.second.pendingFrom()
		if p.isStack() { // that base has the parent's commits already
			if from, p.err = c.project.Git.ForkPoint(ctx, p.second.work.head, onto); p.err != nil {
				continue
			}
		}
		both := [2]gitops.TrialMerge{c.moveOnto(p.first, p.first.pendingFrom(), onto), c.moveOnto(p.second, from, onto)}
		moves[p], all = both, append(all, both[:]...)
	}
	moved, err := c.trial.Merge(ctx, all)
	if err != nil {
		return err
	}
	merges := map[*pair]gitops.TrialMerge{}
	for p, both := range moves {
		ours, theirs, onto := moved[both[0]], moved[both[1]], p.first.position().Base.Tip
		p.err = cmp.Or(ours.Err, theirs.Err)
		if p.err == nil {
			merges[p] = gitops.TrialMerge{
				Ours: gitops.Draft{Tree: ours.Tree, Parent: onto}, Theirs: gitops.Draft{Tree: theirs.Tree, Parent: onto},
			}
		}
	}
	return c.merge(ctx, merges)
}

// merge gives each pair the outcome of its merge.
func (c *comparison) merge(ctx context.Context, merges map[*pair]gitops.TrialMerge) error {
	if len(merges) == 0 {
		return nil
	}
	outcomes, err := c.trial.Merge(ctx, slices.Collect(maps.Values(merges)))
	for p, merge := range merges {
		p.files, p.err = storable(outcomes[merge].Conflicts), outcomes[merge].Err
	}
	return err
}
