package gitops

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"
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

// Changes lists what `git status` shows under git's default settings, with the
// changes inside submodules.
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
	index, err := c.findUnchecked(ctx, g)
	if err != nil {
		return nil, err
	}
	for _, name := range index.submodules {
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

// Survey is all that a checkout holds beside its commit. It does not look into
// other repositories: see Checkout.Nested.
type Survey struct {
	// Changes includes the edits that skip-worktree and assume-unchanged hide.
	Changes []Change
	// Ignored is the ignored files. A folder that a pattern matches as a whole is
	// one entry, ending in a slash.
	Ignored []string
	// Submodules is the path of each, checked out or not.
	Submodules []string
}

// Survey looks at a checkout more closely than `git status`, whatever the user's settings hide.
func (c Checkout) Survey(ctx context.Context) (Survey, error) {
	g, done, err := c.open(ctx)
	if err != nil {
		return Survey{}, err
	}
	defer done()
	index, err := c.findUnchecked(ctx, g)
	if err != nil {
		return Survey{}, err
	}
	if len(index.assumed)+len(index.skipped) > 0 {
		var discard func()
		if g, discard, err = c.onIndexCopy(g); err != nil {
			return Survey{}, err
		}
		defer discard()
		if err := index.clearFlags(ctx, g); err != nil {
			return Survey{}, err
		}
	}
	found, err := status(ctx, g.lowMemory(), "--ignored=matching")
	found.Submodules = index.submodules
	return found, err
}

// uncheckedPaths is the paths of an index that status does not look at.
type uncheckedPaths struct{ assumed, skipped, submodules []string }

func (c Checkout) findUnchecked(ctx context.Context, g git) (uncheckedPaths, error) {
	listing, err := g.run(ctx, "ls-files", "-z", "-v", "--stage")
	var notes uncheckedPaths
	for _, entry := range splitOutput(listing, "\x00") {
		info, name, _ := strings.Cut(entry, "\t")
		tag := rune(info[0])
		if unicode.IsLower(tag) {
			notes.assumed = append(notes.assumed, name)
		}
		// A skipped file that is absent is a sparse checkout, not a deletion.
		if unicode.ToUpper(tag) == 'S' {
			if _, err := os.Lstat(filepath.Join(c.Dir, name)); err == nil {
				notes.skipped = append(notes.skipped, name)
			}
		}
		if strings.HasPrefix(info[2:], "160000") {
			notes.submodules = append(notes.submodules, name)
		}
	}
	return notes, err
}

// clearFlags clears the flags that hide edits. scratch must work on a copy of the index.
func (n uncheckedPaths) clearFlags(ctx context.Context, scratch git) error {
	// update-index applies only one of these flags in a call.
	for flag, names := range map[string][]string{"--no-assume-unchanged": n.assumed, "--no-skip-worktree": n.skipped} {
		if len(names) == 0 {
			continue
		}
		if _, err := scratch.feed(ctx, strings.Join(names, "\x00")+"\x00", "update-index", flag, "-z", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

// onIndexCopy makes g work on a private copy of the checkout's index.
func (c Checkout) onIndexCopy(g git) (scratch git, discard func(), err error) {
	dir, err := os.MkdirTemp("", "fr-index-")
	if err != nil {
		return git{}, nil, err
	}
	discard = func() { _ = os.RemoveAll(dir) }
	index := filepath.Join(dir, "index")
	if err := copyIndex(filepath.Join(c.GitDir, "index"), index); err != nil {
		discard()
		return git{}, nil, err
	}
	return g.with("-c", "core.splitIndex=false").withEnv("GIT_INDEX_FILE=" + index), discard, nil
}

// copyIndex keeps the time of the file, by which git knows which entries were
// written too soon after an edit to be trusted.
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

// runStatus stays out of submodules, where git would use their own settings.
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
