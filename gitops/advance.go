package gitops

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Advance changes the index and the files from those of one commit to those of another, and moves no ref. It fails rather than
// overwrite an edit or an untracked file, but does overwrite what IgnoredInTheWay lists.
func (c Checkout) Advance(ctx context.Context, from, to OID) error {
	if err := c.RefreshIndex(ctx); err != nil {
		return err
	}
	_, err := c.query(ctx, "", "-c", "core.ignoreStat=false", "-c", "core.splitIndex=false",
		"read-tree", "-m", "-u", "--no-recurse-submodules", string(from), string(to))
	return err
}

// IndexDifferences returns the paths at which the index differs from a commit.
func (c Checkout) IndexDifferences(ctx context.Context, commit OID) ([]string, error) {
	out, err := c.withoutFiles().query(ctx, "", "diff-index", "--cached", "--name-only", "-z", "--no-renames", string(commit), "--")
	return splitOutput(out, "\x00"), err
}

// IgnoredInTheWay returns the ignored files and folders that a checkout of the commit would replace.
func (c Checkout) IgnoredInTheWay(ctx context.Context, commit OID) ([]string, error) {
	changed, err := c.IndexDifferences(ctx, commit)
	if err != nil {
		return nil, err
	}
	present := map[string]bool{}
	for _, name := range changed {
		for part := name; part != "."; part = path.Dir(part) {
			if info, err := os.Lstat(filepath.Join(c.Dir, part)); err == nil && (part == name || !info.IsDir()) {
				present[part] = true
			}
		}
	}
	if len(present) == 0 {
		return nil, nil
	}
	return c.IgnoredAmong(ctx, slices.Sorted(maps.Keys(present)))
}
