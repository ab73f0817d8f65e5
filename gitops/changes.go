package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// ChangeKind is how a path differs from what is committed.
type ChangeKind string

// The kinds of change.
const (
	Modified  ChangeKind = "modified"
	Deleted   ChangeKind = "deleted"
	Untracked ChangeKind = "untracked"
)

// Change is one uncommitted difference. The path of a nested repository ends in a slash.
type Change struct {
	Path string
	Kind ChangeKind
}

// Changes lists what `git status` shows under git's default settings, including the changes inside submodules.
func (c Checkout) Changes(ctx context.Context) ([]Change, error) {
	g, done, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	found, err := status(ctx, g)
	if err != nil {
		return nil, err
	}
	return c.addSubmoduleChanges(ctx, g, found.Changes)
}

func (c Checkout) addSubmoduleChanges(ctx context.Context, g git, changes []Change) ([]Change, error) {
	if _, err := os.Lstat(filepath.Join(c.Dir, ".gitmodules")); errors.Is(err, fs.ErrNotExist) {
		return changes, nil
	}
	unchecked, err := c.findUnchecked(ctx, g)
	if err != nil {
		return nil, err
	}
	for _, name := range unchecked.submodules {
		nested, err := c.Nested(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		inner, err := nested.Changes(ctx)
		if err != nil {
			return nil, err
		}
		for _, change := range inner {
			changes = append(changes, Change{Path: path.Join(name, change.Path), Kind: change.Kind})
		}
	}
	return changes, nil
}

// Survey is everything in a checkout that is not in its commit. It does not cover the contents of nested
// repositories; see Checkout.Nested for those.
type Survey struct {
	// Changes includes the edits that skip-worktree and assume-unchanged hide.
	Changes []Change
	// Ignored lists the ignored files. A folder that a pattern matches as a whole is one entry, ending in a slash.
	Ignored []string
	// Submodules lists the path of each submodule, whether or not it is checked out.
	Submodules []string
}

// Survey inspects a checkout more thoroughly than `git status`: neither the user's settings nor flags in the
// index can hide a change from it.
func (c Checkout) Survey(ctx context.Context) (Survey, error) {
	g, done, err := c.open(ctx)
	if err != nil {
		return Survey{}, err
	}
	defer done()
	unchecked, err := c.findUnchecked(ctx, g)
	if err != nil {
		return Survey{}, err
	}
	if len(unchecked.assumed)+len(unchecked.skipped) > 0 {
		index, discard, err := tempIndex()
		if err != nil {
			return Survey{}, err
		}
		defer discard()
		if err := copyIndex(filepath.Join(c.GitDir, "index"), index); err != nil {
			return Survey{}, fmt.Errorf("copy the index of %s: %w", c.Dir, err)
		}
		g = g.withIndex(index)
		if err := unchecked.clearFlags(ctx, g); err != nil {
			return Survey{}, err
		}
	}
	found, err := status(ctx, g.lowMemory(), "--ignored=matching")
	found.Submodules = unchecked.submodules
	return found, err
}

// runStatus runs `git status` without entering submodules, because git would use their own settings there.
func runStatus(ctx context.Context, g git, options ...string) (string, error) {
	return g.with("-c", "core.untrackedCache=false", "-c", "core.checkStat=default", "-c", "core.trustCtime=true").
		run(ctx, append([]string{"status", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"}, options...)...)
}

func status(ctx context.Context, g git, options ...string) (Survey, error) {
	out, err := runStatus(ctx, g, append([]string{"--porcelain=v1", "--no-branch"}, options...)...)
	if err != nil {
		return Survey{}, err
	}
	var found Survey
	for _, entry := range splitOutput(out, "\x00") {
		switch code, name := entry[:2], entry[3:]; code {
		case "!!":
			found.Ignored = append(found.Ignored, name)
		case "??":
			found.Changes = append(found.Changes, Change{Path: name, Kind: Untracked})
		case " D", "D ":
			found.Changes = append(found.Changes, Change{Path: name, Kind: Deleted})
		default:
			found.Changes = append(found.Changes, Change{Path: name, Kind: Modified})
		}
	}
	return found, nil
}
