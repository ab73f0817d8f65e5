package landed

import (
	"hash/maphash"
	"maps"
	"slices"
)

// tally says by how much the number of copies of each line has changed. It has no zeros.
type tally map[string]int

func tallyOf(from, to []string) tally {
	t := make(tally, len(to))
	for _, line := range to {
		t[line]++
	}
	for _, line := range from {
		t[line]--
	}
	maps.DeleteFunc(t, func(_ string, n int) bool { return n == 0 })
	return t
}

// pay takes from what is owed the changes that go the same way.
func (t tally) pay(moved tally) {
	for line, owed := range t {
		if owed*moved[line] > 0 {
			t[line] -= moved[line]
		}
		if t[line]*owed <= 0 {
			delete(t, line)
		}
	}
}

// countsAgree is a second opinion on a file that seems to have landed. A comparison by place can be misled by a line that is repeated,
// moved or copied. This one ignores places: the mainline must have removed and added each line as often as the branch did. If it was
// given a draft, it must afterwards have undone what the branch undid.
func (f *file) countsAgree(c *comparer) bool {
	seed := maphash.MakeSeed()
	// The difference between two sums identifies a tally.
	sum := func(lines []string) (total uint64) {
		for _, line := range lines {
			total += maphash.String(seed, line)
		}
		return total
	}
	tip, previous := c.tip, c.lines(f.base)
	owed, previousSum := tallyOf(previous, tip), sum(previous)

	// drafts has each state of the file before the last, by the change that a pick or a squash of it would make.
	drafts, starts := map[uint64]version{}, []uint64{previousSum}
	for _, s := range f.stepsSinceMerge() {
		if s.to == f.tip {
			continue
		}
		starts = append(starts, sum(c.lines(s.from)))
		end := sum(c.lines(s.to))
		for _, start := range starts {
			drafts[end-start] = s.to
		}
	}
	delete(drafts, 0)
	delete(drafts, sum(tip)-previousSum)

	for _, v := range f.versions {
		if len(owed)+len(drafts) == 0 {
			break
		}
		lines := c.lines(v)
		linesSum := sum(lines)
		draft, arrived := drafts[linesSum-previousSum]
		if len(owed) > 0 || arrived {
			moved := tallyOf(previous, lines)
			owed.pay(moved)
			if arrived {
				for line, n := range tallyOf(c.lines(draft), tip) {
					if n*moved[line] < 0 && owed[line] == 0 {
						owed[line] = n / max(n, -n)
					}
				}
				delete(drafts, linesSum-previousSum) // a second time, it is the mainline's own revert
			}
		}
		previous, previousSum = lines, linesSum
	}
	return len(owed) == 0
}

// stepsSinceMerge leaves out the steps whose versions lack changes that the merge base has.
func (f *file) stepsSinceMerge() []step {
	for i, s := range slices.Backward(f.steps) {
		if s.isMerge() {
			return f.steps[i:]
		}
	}
	return f.steps
}
