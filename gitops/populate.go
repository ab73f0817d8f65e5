package gitops

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fr/state/safefs"
)

// Populate writes the files of a worktree that was just added.
func (c Checkout) Populate(ctx context.Context) error {
	unfinished := filepath.Join(c.GitDir, unfinishedFile)
	if err := safefs.Touch(unfinished); err != nil {
		return err
	}
	err := c.git().with("-c", "core.ignoreStat=false").do(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
	if err != nil {
		return err
	}
	return os.Remove(unfinished)
}

// unfinishedFile is in the git folder while Populate or Repopulate writes files.
const unfinishedFile = "fr-populating"

// Repopulate writes the tracked files that are missing from a checkout. After an interrupted Populate or Repopulate, it also writes those
// that were cut short. It leaves edited files alone. It deletes the index's lock file, so nothing else may be using the checkout.
func (c Checkout) Repopulate(ctx context.Context) error {
	unfinished := filepath.Join(c.GitDir, unfinishedFile)
	interrupted, err := safefs.Exists(unfinished)
	if err := errors.Join(err, safefs.Touch(unfinished)); err != nil {
		return err
	}
	index := filepath.Join(c.GitDir, "index")
	info, err := os.Lstat(index)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	usable := err == nil && info.Mode().IsRegular() // git would write through a symbolic link
	if err := os.RemoveAll(index + ".lock"); err != nil {
		return err
	}
	g, done, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer done()
	g = g.with("-c", "core.ignoreStat=false", "-c", "core.splitIndex=false")
	if !usable {
		if err := errors.Join(os.RemoveAll(index), g.indexHead(ctx)); err != nil {
			return err
		}
	}
	if interrupted || !usable {
		if err := c.removeTruncated(ctx, g); err != nil {
			return err
		}
	}
	if err := g.checkOutMissing(ctx); err != nil {
		return err
	}
	return os.Remove(unfinished)
}

// indexHead builds the index from HEAD, and writes no file.
func (g git) indexHead(ctx context.Context) error {
	if err := g.do(ctx, "read-tree", "--reset", "--no-recurse-submodules", "HEAD"); err != nil {
		return err
	}
	if sparse, err := g.optional(ctx, "config", "--type=bool", "core.sparseCheckout"); err != nil || sparse != "true" {
		return err
	}
	return g.do(ctx, "sparse-checkout", "reapply")
}

// removeTruncated removes each file that has only the start of its content. Git writes a file in place, so a kill or a full disk leaves
// it so.
func (c Checkout) removeTruncated(ctx context.Context, g git) error {
	if err := g.do(ctx, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"); err != nil {
		return err
	}
	modified, err := g.run(ctx, "diff-files", "-0", "-z", "--name-only", "--diff-filter=M", "--ignore-submodules=all")
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range splitOutput(modified, "\x00") {
		if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		written, err := root.ReadFile(name)
		truncated := err == nil && len(written) == 0
		if err == nil && !truncated {
			var whole string
			whole, err = g.run(ctx, "cat-file", "--filters", ":0:"+name)
			truncated = len(written) < len(whole) && strings.HasPrefix(whole, string(written))
		}
		if err == nil && truncated {
			err = root.Remove(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkOutMissing writes the files that are in the index but not in the working tree.
func (g git) checkOutMissing(ctx context.Context) error {
	missing, err := g.run(ctx, "ls-files", "-z", "--deleted", "--deduplicate")
	if err != nil {
		return err
	}
	_, err = g.feed(ctx, missing, "checkout-index", "--index", "--quiet", "-z", "--stdin")
	return err
}

// MayBeSparse reports whether the checkout has the patterns of a sparse checkout. They may be turned off.
func (c Checkout) MayBeSparse() bool {
	_, err := os.Lstat(filepath.Join(c.GitDir, "info", "sparse-checkout"))
	return err == nil
}

// IsSparse reports whether sparse checkout is turned on.
func (c Checkout) IsSparse(ctx context.Context) (bool, error) {
	if !c.MayBeSparse() {
		return false, nil
	}
	sparse, err := c.metadata().optional(ctx, "config", "--type=bool", "--get", "core.sparseCheckout")
	return sparse == "true", err
}

// CheckOutSkipped writes those of the files at or under paths that a sparse checkout leaves out. It does not change the patterns, so git
// may remove them again.
func (c Checkout) CheckOutSkipped(ctx context.Context, paths ...string) error {
	g, done, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer done()
	listing, err := parseListing(g.run(ctx, append([]string{"ls-files", "-z", "-v", "--stage", "--"}, paths...)...))
	var missing []string
	for _, entry := range listing.Index {
		if _, absent := os.Lstat(filepath.Join(c.Dir, entry.Path)); entry.Skipped && absent != nil {
			missing = append(missing, entry.Path)
		}
	}
	if err == nil && len(missing) > 0 {
		_, err = g.feed(ctx, nulTerminated(missing), "checkout-index", "--ignore-skip-worktree-bits", "--quiet", "-z", "--stdin")
	}
	return err
}
