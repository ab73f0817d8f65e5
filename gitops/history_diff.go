package gitops

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// LineCount is how much of a file changed. Both counts are zero for a binary file.
type LineCount struct {
	Added, Deleted int
	Binary         bool
}

// LineCounts compares two commits, file by file.
func (h *History) LineCounts(ctx context.Context, from, to OID) (map[string]LineCount, error) {
	out, err := h.git.lowMemory().run(ctx, "diff-tree", "-r", "-z", "--numstat", "--no-renames", string(from), string(to))
	counts := map[string]LineCount{}
	for _, record := range splitOutput(out, "\x00") {
		fields := strings.SplitN(record, "\t", 3)
		if len(fields) != 3 {
			return nil, fmt.Errorf("git described a change as %q", record)
		}
		counts[fields[2]] = parseLineCount(fields[0], fields[1])
	}
	return counts, err
}

// parseLineCount reads the two numbers of --numstat, which are dashes for a binary file.
func parseLineCount(added, deleted string) (count LineCount) {
	var notNumber error
	count.Added, notNumber = strconv.Atoi(added)
	count.Deleted, _ = strconv.Atoi(deleted)
	count.Binary = notNumber != nil
	return count
}

// Patch writes the difference between two commits, without colour.
func (h *History) Patch(ctx context.Context, from, to OID, out io.Writer) error {
	return h.git.stream(ctx, nil, out, "diff-tree", "-r", "--patch", "--no-renames", "--no-color", string(from), string(to))
}
