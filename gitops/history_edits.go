package gitops

import (
	"context"
	"fmt"
	"strings"
)

// Comparison asks how the commit To differs from From. If From is "", To is compared with its parents, and a
// merge yields only the paths that differ from all of them.
type Comparison struct{ From, To OID }

// Edit is how one path differs. For a merge, Before is the first parent's.
type Edit struct {
	Path string
	// RenamedFrom is the file's previous path if it was renamed, and "" otherwise.
	RenamedFrom   string
	Before, After Entry
}

// Edits runs the comparisons and returns their edits, keyed by To, which must differ in each. If paths is not
// empty, the result covers those paths and may also cover others.
func (h *History) Edits(ctx context.Context, comparisons []Comparison, paths []string) (map[OID][]Edit, error) {
	return h.compare(ctx, comparisons, append([]string{"--no-renames"}, pathspecArgs(paths)...))
}

// EditsAndRenames is like Edits for all paths, and also detects renames.
func (h *History) EditsAndRenames(ctx context.Context, comparisons []Comparison) (map[OID][]Edit, error) {
	return h.compare(ctx, comparisons, []string{"--find-renames"})
}

func (h *History) compare(ctx context.Context, comparisons []Comparison, options []string) (map[OID][]Edit, error) {
	edits := map[OID][]Edit{}
	if len(comparisons) == 0 {
		return edits, nil
	}
	var input strings.Builder
	for _, c := range comparisons {
		input.WriteString(strings.TrimSpace(string(c.To+" "+c.From)) + "\n")
	}
	out, err := h.git.feed(ctx, input.String(), append([]string{
		"diff-tree", "--stdin", "--always", "--root", "-r", "-c", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none",
	}, options...)...)
	if err != nil {
		return nil, err
	}
	var commit OID
	for rest := splitOutput(out, "\x00"); len(rest) > 0; {
		if !strings.HasPrefix(rest[0], ":") {
			commit, rest = OID(rest[0]), rest[1:]
			edits[commit] = nil
			continue
		}
		var edit Edit
		if edit, rest, err = cutEdit(rest); err != nil {
			return nil, err
		}
		edits[commit] = append(edits[commit], edit)
	}
	// diff-tree skips a commit that it can't read, and still succeeds.
	for _, c := range comparisons {
		if _, compared := edits[c.To]; !compared {
			return nil, fmt.Errorf("git could not compare commit %s", c.To)
		}
	}
	return edits, nil
}

// cutEdit parses the first edit in git's raw diff format: a colon for each parent, each side's mode, each side's
// object name, a status, and then one path, or two for a rename.
func cutEdit(output []string) (edit Edit, rest []string, err error) {
	description := strings.TrimLeft(output[0], ":")
	sides := len(output[0]) - len(description) + 1
	fields := strings.Fields(description)
	length := 2
	if sides == 2 && strings.Contains(description, " R") {
		length = 3
	}
	if len(fields) != 2*sides+1 || len(output) < length {
		return edit, nil, fmt.Errorf("git described a change as %q", output[0])
	}
	entry := func(side int) Entry {
		if fields[side] == "000000" {
			return Entry{}
		}
		return Entry{Mode: fields[side], ID: OID(fields[sides+side])}
	}
	edit = Edit{Path: output[length-1], Before: entry(0), After: entry(sides - 1)}
	if length == 3 {
		edit.RenamedFrom = output[1]
	}
	return edit, output[length:], nil
}
