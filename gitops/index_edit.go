package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// EditIndex replaces all stages of some paths, with their flags, and removes a path that has none. It writes the index in one step, and
// changes no other file. The caller holds the index's lock. dir is an empty folder for the work.
func (c Checkout) EditIndex(ctx context.Context, format ObjectFormat, dir string, paths map[string][]Indexed) error {
	g, done, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer done()
	draft := filepath.Join(dir, "index")
	if err := copyIndex(c.indexFile(), draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("copy the index of %s: %w", c.Dir, err)
	}
	g = g.withIndex(draft).with("-c", "core.ignoreStat=false", "-c", "core.sparseCheckout=false", "-c", "index.sparse=false")
	anyID := fmt.Sprintf("%x", format.NewBlob(0).Sum(nil))
	var removals, additions strings.Builder
	var intended []Indexed
	flagged := map[string][]string{}
	for name, stages := range paths {
		fmt.Fprintf(&removals, "0 %s\t%s\x00", anyID, name)
		for _, entry := range stages {
			if entry.Intended {
				intended = append(intended, entry)
			} else {
				fmt.Fprintf(&additions, "%s %s %s\t%s\x00", entry.Mode, entry.ID, entry.Stage, name)
			}
			for flag, isSet := range map[string]bool{"--skip-worktree": entry.Skipped, "--assume-unchanged": entry.Assumed} {
				if isSet && entry.Stage == "0" {
					flagged[flag] = append(flagged[flag], name)
				}
			}
		}
	}
	exact := g.with("-c", "core.ignoreCase=false")
	entries := removals.String() + additions.String()
	if _, err := exact.feed(ctx, entries, "update-index", "--force-write-index", "-z", "--index-info"); err != nil {
		return err
	}
	if err := exact.intendToAdd(ctx, filepath.Join(dir, "files"), intended); err != nil {
		return err
	}
	for flag, names := range flagged {
		if err := exact.forPaths(ctx, names, "update-index", flag, "-z", "--stdin"); err != nil {
			return err
		}
	}
	// Without this, which a broken filter can fail, git's plumbing takes the files for edited until the next `git status`.
	_ = g.do(ctx, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
	return c.installIndex(draft)
}

// intendToAdd adds entries with --intent-to-add. Git does that only for a file that exists, so it gets stand-ins in the new folder dir.
func (g git) intendToAdd(ctx context.Context, dir string, entries []Indexed) error {
	if len(entries) == 0 {
		return nil
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var names []string
	for _, entry := range entries {
		names, err = append(names, entry.Path), errors.Join(err, root.MkdirAll(filepath.Dir(entry.Path), 0o700))
		switch entry.Mode {
		case ModeLink:
			err = errors.Join(err, root.Symlink("nothing", entry.Path))
		case ModeExecutable:
			err = errors.Join(err, root.WriteFile(entry.Path, nil, 0o700))
		default:
			err = errors.Join(err, root.WriteFile(entry.Path, nil, 0o600))
		}
	}
	if err != nil {
		return err
	}
	g.dir = dir
	return g.with("--work-tree", dir, "--literal-pathspecs", "-c", "core.fileMode=true", "-c", "core.symlinks=true").
		forPaths(ctx, names, "add", "--intent-to-add", "--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
}
