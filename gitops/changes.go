package gitops

import (
	"context"
	"os"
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

// Changes lists what `git status` shows under git's default settings.
func (c Checkout) Changes(ctx context.Context) ([]Change, error) { return status(ctx, c.git()) }

// AllChanges is Changes with the edits that skip-worktree and assume-unchanged hide.
func (c Checkout) AllChanges(ctx context.Context) ([]Change, error) {
	listing, err := c.git().run(ctx, "ls-files", "-z", "-v")
	if err != nil {
		return nil, err
	}
	var assumed, skipped strings.Builder
	for _, entry := range records(listing, "\x00") {
		tag, name := rune(entry[0]), entry[2:]
		if unicode.IsLower(tag) {
			assumed.WriteString(name + "\x00")
		}
		// A skipped file that is absent is a sparse checkout, not a deletion.
		if unicode.ToUpper(tag) == 'S' {
			if _, err := os.Lstat(filepath.Join(c.Dir, name)); err == nil {
				skipped.WriteString(name + "\x00")
			}
		}
	}
	if assumed.Len()+skipped.Len() == 0 {
		return c.Changes(ctx)
	}

	scratch, discard, err := c.onIndexCopy()
	if err != nil {
		return nil, err
	}
	defer discard()
	// update-index applies only one of these flags in a call.
	for flag, names := range map[string]string{"--no-assume-unchanged": assumed.String(), "--no-skip-worktree": skipped.String()} {
		if _, err := scratch.feed(ctx, names, "update-index", flag, "-z", "--stdin"); err != nil {
			return nil, err
		}
	}
	return status(ctx, scratch)
}

// onIndexCopy returns a git that works on a private copy of the index.
func (c Checkout) onIndexCopy() (scratch git, discard func(), err error) {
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
	return c.git().with("-c", "core.splitIndex=false").withEnv("GIT_INDEX_FILE=" + index), discard, nil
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

func status(ctx context.Context, g git) ([]Change, error) {
	out, err := g.with("-c", "core.untrackedCache=false", "-c", "core.checkStat=default", "-c", "core.trustCtime=true").
		run(ctx, "status", "--porcelain=v1", "-z", "--no-branch", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, entry := range records(out, "\x00") {
		change := Change{Path: entry[3:], Kind: Modified}
		if code := entry[:2]; code == "??" {
			change.Kind = Untracked
		} else if code == " D" || code == "D " {
			change.Kind = Deleted
		}
		changes = append(changes, change)
	}
	return changes, nil
}
