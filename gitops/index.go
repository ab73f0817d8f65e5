package gitops

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// StoredHead is like Head, but also works for a nested checkout whose core.worktree names a deleted folder.
func (c Checkout) StoredHead(ctx context.Context) (OID, error) {
	g, done, err := c.withoutFiles().open(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	return g.resolve(ctx, "HEAD")
}

// Staged returns the files and symbolic links that are added or changed in the index, compared with head. head
// is "" on a branch without commits.
func (c Checkout) Staged(ctx context.Context, head OID) (map[string]Entry, error) {
	g, done, err := c.withoutFiles().open(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	base := string(head)
	if head == "" {
		if base, err = g.line(ctx, "hash-object", "-t", "tree", "/dev/null"); err != nil {
			return nil, err
		}
	}
	out, err := g.run(ctx, "diff-index", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames", "--ita-invisible-in-index",
		"--ignore-submodules=all", "--diff-filter=AMT", base, "--")
	staged := map[string]Entry{}
	for output := splitOutput(out, "\x00"); len(output) > 1; output = output[2:] {
		fields := strings.Fields(output[0])
		if len(fields) != 5 {
			return nil, fmt.Errorf("git described a change as %q", output[0])
		}
		staged[output[1]] = Entry{Mode: fields[1], ID: OID(fields[3])}
	}
	return staged, err
}

// Pristine returns the entry of each committed file that is unchanged in the checkout. Git can restore these files.
func (c Checkout) Pristine(ctx context.Context) (map[string]Entry, error) {
	head, err := c.StoredHead(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := c.Tree(ctx, head)
	if err != nil {
		return nil, err
	}
	survey, err := c.Survey(ctx)
	for _, change := range survey.Changes {
		delete(entries, change.Path)
	}
	return entries, err
}

// uncheckedPaths lists the entries of an index whose content `git status` does not check: those with the
// assume-unchanged flag, those with the skip-worktree flag, and submodules.
type uncheckedPaths struct{ assumed, skipped, submodules []string }

func (c Checkout) findUnchecked(ctx context.Context, g git) (uncheckedPaths, error) {
	if c.hasPlainIndex() {
		return uncheckedPaths{}, nil
	}
	listing, err := parseListing(g.run(ctx, "ls-files", "-z", "-v", "--stage"))
	var paths uncheckedPaths
	for _, entry := range listing.Index {
		if entry.Assumed {
			paths.assumed = append(paths.assumed, entry.Path)
		}
		// A skipped file that is absent is outside a sparse checkout. It has not been deleted.
		if entry.Skipped {
			if _, err := os.Lstat(filepath.Join(c.Dir, entry.Path)); err == nil {
				paths.skipped = append(paths.skipped, entry.Path)
			}
		}
		if entry.Mode == ModeSubmodule {
			paths.submodules = append(paths.submodules, entry.Path)
		}
	}
	return paths, err
}

// clearFlags clears the assume-unchanged and skip-worktree flags. It changes the index that g uses, so that must
// be a temporary copy or the index of a new worktree.
func (p uncheckedPaths) clearFlags(ctx context.Context, g git) error {
	// update-index applies only one of these flags in a call.
	for flag, names := range map[string][]string{"--no-assume-unchanged": p.assumed, "--no-skip-worktree": p.skipped} {
		if len(names) == 0 {
			continue
		}
		if _, err := g.feed(ctx, nulTerminated(names), "update-index", flag, "-z", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

// tempIndex returns a path for a temporary index file, and a function that deletes the file.
func tempIndex() (index string, discard func(), err error) {
	dir, err := os.MkdirTemp("", "fr-index-")
	if err != nil {
		return "", nil, fmt.Errorf("create a temporary index: %w", err)
	}
	return filepath.Join(dir, "index"), func() { _ = os.RemoveAll(dir) }, nil
}

// withIndex makes git use a temporary index, without writing a shared index into the git folder.
func (g git) withIndex(index string) git {
	return g.with("-c", "core.splitIndex=false").withEnv("GIT_INDEX_FILE=" + index)
}

// copyIndex copies an index file and its modification time. Git needs that time to find the "racily clean"
// entries, which were written so soon after an edit that their cached file times can't be trusted.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
