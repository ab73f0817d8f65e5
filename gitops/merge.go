package gitops

import (
	"context"
	"strings"

	"fr/runner"
)

// MergeTrees merges two commits as `git merge` would, and returns the tree and the paths that conflict.
func (h *History) MergeTrees(ctx context.Context, ours, theirs OID) (tree OID, conflicts []string, err error) {
	out, err := h.git.run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories",
		string(ours), string(theirs))
	name, rest, _ := strings.Cut(out, "\x00")
	// Git exits with 1 for conflicts, but also for some failures. A failure prints no tree.
	if err != nil && (!runner.Exited(err, 1) || !OID(name).IsFull()) {
		return "", nil, err
	}
	return OID(name), splitOutput(rest, "\x00"), nil
}
