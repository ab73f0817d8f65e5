package landed

import (
	"context"
	"slices"
	"strings"

	"fr/gitops"
)

// maxText is the size above which a file is compared as a whole, as a binary one is.
const maxText = 16 << 20

// comparer compares versions of one file with the tip's. After a failure its results mean nothing, and err is set.
type comparer struct {
	differ
	blobs *gitops.BlobReader
	// branch has the diffs of the branch's own versions, each of which is asked for more than once.
	branch map[version]diff
	err    error
}

// compareEach calls judge for each file, with a comparer for it. The versions are read one at a time, so the memory
// that this takes does not grow with their number.
func (h history) compareEach(ctx context.Context, files []*file, judge func(*file, *comparer)) error {
	if len(files) == 0 {
		return nil
	}
	var entries []gitops.Entry
	for _, f := range files {
		entries = append(entries, f.base.Entry, f.tip.Entry)
		for _, s := range f.steps {
			entries = append(entries, s.from.Entry, s.to.Entry)
		}
		for _, v := range f.versions {
			entries = append(entries, v.Entry)
		}
	}
	if err := h.fetchBlobs(ctx, entries); err != nil {
		return err
	}
	blobs, err := h.OpenBlobs(ctx)
	if err != nil {
		return err
	}
	defer blobs.Close()
	for _, f := range files {
		c := &comparer{blobs: blobs, branch: map[version]diff{f.tip: nil}}
		c.differ = newDiffer(c.lines(f.tip))
		judge(f, c)
		if c.err != nil {
			return c.err
		}
	}
	return nil
}

// lines returns a version as lines. Its path and mode are lines too, so a rename or a change of mode is judged as
// any edit is. What is not text is one line that names the object. The added lines start with a NUL, which no text does.
func (c *comparer) lines(v version) []string {
	const begin, end = "\x00begin\n", "\x00end\n"
	if !v.Exists() || c.err != nil {
		return []string{begin, end}
	}
	text, isText := "", false
	if v.Regular() {
		text, isText, c.err = c.blobs.Text(v.ID, maxText)
	}
	if !isText {
		text = "\x00object " + string(v.ID) + "\n"
	}
	lines := make([]string, 0, strings.Count(text, "\n")+7)
	lines = append(lines, begin, "\x00path "+v.path+"\n", "\x00mode\n", "\x00"+v.Mode+"\n", "\x00content\n")
	return append(slices.AppendSeq(lines, strings.Lines(text)), end)
}

func (c *comparer) diff(v version) diff {
	if d, known := c.branch[v]; known {
		return d
	}
	return c.compare(c.lines(v))
}

// branchDiff is like diff, and keeps the result.
func (c *comparer) branchDiff(v version) diff {
	c.branch[v] = c.diff(v)
	return c.branch[v]
}
