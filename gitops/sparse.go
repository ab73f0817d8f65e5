package gitops

import (
	"context"
	"slices"
	"strings"

	"fr/runner"
)

// Skip sets the skip-worktree flag of paths in the index, so that git does not take their absence for a deletion.
func (c Checkout) Skip(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := c.query(ctx, nulTerminated(names), "-c", "core.splitIndex=false", "update-index", "--skip-worktree", "-z", "--stdin")
	return err
}

// SkipOrCheckOut takes paths that the index has and the working tree lacks. It skips those that are outside the sparse checkout,
// and writes the others from the index. Unlike `git sparse-checkout reapply`, it touches no other file.
func (c Checkout) SkipOrCheckOut(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	// Before git 2.41 no command tests paths against the patterns. But `git rm` lists only those inside them, and exits with 1 if
	// there are others.
	out, err := c.query(ctx, nulTerminated(names), "--literal-pathspecs",
		"rm", "--dry-run", "--cached", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
	if err != nil && !runner.Exited(err, 1) {
		return err
	}
	listed := map[string]bool{}
	for _, line := range splitOutput(out, "'\n") {
		listed[strings.TrimPrefix(line, "rm '")] = true
	}
	outside := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return listed[name] })
	inside := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !listed[name] })
	if err := c.Skip(ctx, outside); err != nil || len(inside) == 0 {
		return err
	}
	_, err = c.query(ctx, nulTerminated(inside), "-c", "core.splitIndex=false", "checkout-index", "--index", "--quiet", "-z", "--stdin")
	return err
}
