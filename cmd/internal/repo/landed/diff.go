package landed

import (
	"slices"
	"sort"
	"strings"
)

// A place is a line of a file as the branch's tip has it, or the gap between two lines. The gap before line i is
// place 2i, and the line is place 2i+1.
type place int

// hunk is a run of places at which a version differs from the tip. It includes the gaps on both sides, so a change
// differs from a change to the next line, as it does in a merge.
type hunk struct {
	first, last place
	// text is what the version has instead.
	text string
}

// diff is how a version differs from the tip, in the order of the places.
type diff []hunk

func (d diff) differsAt(p place) bool { return d.touches(hunk{first: p, last: p}) }

// touches reports whether the version differs at any place of h.
func (d diff) touches(h hunk) bool { return len(d.touching(h)) > 0 }

func (d diff) has(h hunk) bool { return slices.Contains(d.touching(h), h) }

// touching returns the hunks that share a place with h.
func (d diff) touching(h hunk) diff {
	start := sort.Search(len(d), func(i int) bool { return d[i].last >= h.first })
	return d[start:sort.Search(len(d), func(i int) bool { return d[i].first > h.last })]
}

// without returns the hunks that other does not have.
func (d diff) without(other diff) diff { return slices.DeleteFunc(slices.Clone(d), other.has) }

func (d diff) places() map[place]bool {
	places := map[place]bool{}
	for _, h := range d {
		for p := h.first; p <= h.last; p++ {
			places[p] = true
		}
	}
	return places
}

// differ compares versions of a file with the tip's. All of them must begin with the same line and end with the
// same line, neither of which occurs anywhere else.
type differ struct {
	tip []string
	// index has the number of each of the tip's lines, or repeated.
	index map[string]int
}

const repeated = -1

func newDiffer(tip []string) differ {
	index := make(map[string]int, len(tip))
	for i, line := range tip {
		if _, again := index[line]; again {
			i = repeated
		}
		index[line] = i
	}
	return differ{tip, index}
}

// change is a hunk that a commit made, with those of its lines that neither the tip nor the commit's parent has.
type change struct {
	hunk
	added map[string]bool
}

// changes returns what a commit did, other than come closer to the tip.
func (d differ) changes(before, after diff) (changes []change) {
	old := map[string]bool{}
	for _, h := range before.without(after) {
		for line := range strings.Lines(h.text) {
			old[line] = true
		}
	}
	for _, h := range after.without(before) {
		added := map[string]bool{}
		for line := range strings.Lines(h.text) {
			if _, inTip := d.index[line]; !inTip && !old[line] {
				added[line] = true
			}
		}
		changes = append(changes, change{h, added})
	}
	return changes
}

// compare pairs the lines that occur once in each version, and compares the stretches between these anchors.
func (d differ) compare(lines []string) (result diff) {
	// twin[i] is 1 + the number that the tip's line i has in lines. It is 0 if that line is absent there.
	twin := make([]int, len(d.tip))
	for j, line := range lines {
		if i, found := d.index[line]; found && i != repeated && twin[i] == 0 {
			twin[i] = j + 1
		} else if found && i != repeated {
			twin[i] = repeated
		}
	}
	isAnchor := make([]bool, len(lines))
	for _, j := range twin {
		if j > 0 {
			isAnchor[j-1] = true
		}
	}
	for start, end := 0, 1; end < len(d.tip); end++ {
		if twin[end] <= 0 {
			continue
		}
		// The stretch after the first anchor is also the one before the second, unless the version has moved lines.
		from, to := twin[start], twin[end]-1
		after, beforeStart := lines[from:from+slices.Index(isAnchor[from:], true)], to
		for !isAnchor[beforeStart-1] {
			beforeStart--
		}
		if ours := d.tip[start+1 : end]; beforeStart != from || !slices.Equal(ours, after) {
			result = append(result, trim(start+1, ours, after, lines[beforeStart:to]))
		}
		start = end
	}
	return result
}

// trim returns the hunk for a stretch of the tip that begins at line offset. It leaves out the lines that the
// stretch shares with the start of after, and with the end of before. Where those overlap, the change could be
// anywhere in the overlap, so the hunk covers all of it.
func trim(offset int, ours, after, before []string) hunk {
	head, tail := 0, 0
	for head < min(len(ours), len(after)) && ours[head] == after[head] {
		head++
	}
	for tail < min(len(ours), len(before)) && ours[len(ours)-1-tail] == before[len(before)-1-tail] {
		tail++
	}
	ourEnd, theirEnd := len(ours)-tail, max(0, len(after)-tail)
	return hunk{
		first: place(2 * (offset + min(head, ourEnd))), last: place(2 * (offset + max(head, ourEnd))),
		text: strings.Clone(strings.Join(after[min(head, theirEnd):max(head, theirEnd)], "")), // a clone lets the blob be freed
	}
}
