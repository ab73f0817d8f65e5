package landed_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A modelFile is a name, a mode and some lines, each of which changes on its
// own. So the model can merge, and say what is missing, without a diff.
// The zero value is a file that is absent.
type modelFile [cells]string

const (
	// birthCell tells a file from another that later takes its index.
	birthCell = iota
	nameCell
	modeCell
	firstLine
	cells = firstLine + 6

	// noLine is a line that is deleted, or yet to be inserted.
	noLine = "-"
)

func (f modelFile) exists() bool { return f != modelFile{} }

// modelTree knows a file by its index, whatever its name.
type modelTree [5]modelFile

// binaryFile is the index of the file that has a NUL, and one line in use.
const binaryFile = 0

// apply makes the change from one tree to another in t. The change wins any conflict.
func (t modelTree) apply(from, to modelTree) modelTree {
	for i := range t {
		whole := from[i] != to[i] && (from[i][birthCell] != to[i][birthCell] || from[i][birthCell] != t[i][birthCell])
		for cell := range cells {
			if whole || from[i][cell] != to[i][cell] {
				t[i][cell] = to[i][cell]
			}
		}
	}
	return t
}

// replay applies a commit to t. It leaves out a change to a file whose index another file has taken since, because
// git would not delete that other file.
func (t modelTree) replay(d delta) modelTree {
	for i, f := range t {
		if f.exists() && f[birthCell] != d.from[i][birthCell] {
			d.to[i] = d.from[i]
		}
	}
	return t.apply(d.from, d.to)
}

// conflict reports whether git would need help to merge two trees that grew from t.
func (t modelTree) conflict(ours, theirs modelTree) bool {
	for i, base := range t {
		a, b := ours[i], theirs[i]
		for cell := range cells {
			last := cell
			if cell == cells-2 {
				last++
			}
			differ := func(x, y modelFile) bool { return !slices.Equal(x[cell:last+1], y[cell:last+1]) }
			if differ(base, a) && differ(base, b) && differ(a, b) {
				return true
			}
		}
	}
	return false
}

// text sets the lines among fixed ones, which let git follow a rename. The last
// two touch, so that git sees a conflict where the model sees none.
func (f modelFile) text(index int) string {
	var text strings.Builder
	if index == binaryFile {
		text.WriteString("\x00")
	}
	for cell := firstLine; cell < cells; cell++ {
		if cell != cells-1 {
			fmt.Fprintf(&text, "}\n\nfunc %s%d() {\n", strings.Repeat(f[birthCell], 5), cell)
		}
		if f[cell] != noLine {
			text.WriteString(f[cell])
		}
	}
	return text.String() + "}\n"
}

// modelCommit is a commit in a stream.
type modelCommit struct {
	mark int
	tree modelTree
}

// stream is input for git fast-import.
type stream struct {
	strings.Builder
	marks int
}

func (s *stream) commit(tree modelTree, parents ...modelCommit) modelCommit {
	return s.copyOf(0, tree, parents...)
}

// copyOf is like commit, and keeps the author date of the commit with that mark, if it is not 0, as a cherry-pick does.
func (s *stream) copyOf(original int, tree modelTree, parents ...modelCommit) modelCommit {
	s.marks++
	fmt.Fprintf(&s.Builder, "commit refs/heads/any\nmark :%d\nauthor Ada <ada@example.com> %d +0000\n",
		s.marks, 1700000000+cmp.Or(original, s.marks))
	fmt.Fprintf(&s.Builder, "committer Ada <ada@example.com> %d +0000\ndata 0\n", 1700000000+s.marks)
	for i, parent := range parents {
		fmt.Fprintf(&s.Builder, "%s :%d\n", []string{"from", "merge"}[i], parent.mark)
	}
	s.WriteString("deleteall\n")
	for i, f := range tree {
		if f.exists() {
			text := f.text(i)
			fmt.Fprintf(&s.Builder, "M %s inline %s\ndata %d\n%s\n", f[modeCell], f[nameCell], len(text), text)
		}
	}
	return modelCommit{s.marks, tree}
}
