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

// AddDetached registers a locked worktree at a commit, with no files and no
// index. It is as sparse as Here.
func (r *Repo) AddDetached(ctx context.Context, path string, at OID, lockReason string) error {
	g := r.git()
	if r.Here.Dir != "" && r.Here.hardening == nil {
		g = r.Here.git()
	}
	return g.with("-c", "worktree.useRelativePaths=false").do(ctx,
		"worktree", "add", "--quiet", "--no-checkout", "--detach", "--lock", "--reason", lockReason, "--", path, string(at))
}

// CopyIndex gives a new worktree the index of another checkout, with its staged
// files and conflicts. The paths of unskip lose their skip-worktree flag.
func (c Checkout) CopyIndex(ctx context.Context, from Checkout, unskip []string) error {
	entries, err := os.ReadDir(from.GitDir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); entry.Type().IsRegular() && (name == "index" || strings.HasPrefix(name, "sharedindex.")) {
			if err := copyIndex(filepath.Join(from.GitDir, name), filepath.Join(c.GitDir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return uncheckedPaths{skipped: unskip}.clearFlags(ctx, c.indexEditor())
}

// ResetIndex makes the index of a new worktree that of HEAD.
func (c Checkout) ResetIndex(ctx context.Context) error {
	return c.indexEditor().do(ctx, "read-tree", "--no-recurse-submodules", "HEAD")
}

// IntendToAdd has a new worktree track files, even ignored ones, without staging their content.
func (c Checkout) IntendToAdd(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := c.indexEditor().with("--literal-pathspecs").feed(ctx, strings.Join(names, "\x00"),
		"add", "--intent-to-add", "--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

// AdoptFiles has a copied index take the files of a new worktree for its own;
// plumbing such as `git apply --index` would see them all as changed. git reads
// only the files whose size or modification time is not as the index has it. It
// marks the others assume-unchanged, so Unassume must follow, even after an error.
func (c Checkout) AdoptFiles(ctx context.Context) error {
	// To set that mark git notes a file's inode and times anew, which it otherwise does only after reading it.
	return c.indexEditor().lowMemory().with("-c", "core.ignoreStat=true", "-c", "core.checkStat=minimal", "-c", "core.trustCtime=false", "-c", "core.preloadIndex=false").
		do(ctx, "update-index", "-q", "--unmerged", "--ignore-missing", "--ignore-submodules", "--really-refresh")
}

// Unassume clears the assume-unchanged flag of paths that are not in conflict.
func (c Checkout) Unassume(ctx context.Context, names []string) error {
	return uncheckedPaths{assumed: names}.clearFlags(ctx, c.indexEditor().lowMemory())
}

func (c Checkout) indexEditor() git {
	return c.git().with("-c", "core.splitIndex=false", "-c", "core.ignoreStat=false")
}

// CommitFiles makes a commit on parent, which may be none, as `git commit`
// would: the named files are read from the checkout and converted by its
// filters. The entries of exact are taken as they are; the zero Entry deletes.
// It returns parent when nothing differs. HEAD and the index stay as they are.
func (c Checkout) CommitFiles(ctx context.Context, parent OID, names []string, exact map[string]Entry, message string) (OID, error) {
	g, done, err := c.open(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	dir, err := os.MkdirTemp("", "fr-index-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	g = g.lowMemory().withEnv("GIT_INDEX_FILE="+filepath.Join(dir, "index")).
		with("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.safecrlf=false")

	commit, before := []string{"commit-tree", "-m", message}, ""
	if parent != "" {
		if err := g.do(ctx, "read-tree", "--no-recurse-submodules", string(parent)); err != nil {
			return "", err
		}
		if before, err = g.line(ctx, "rev-parse", string(parent)+"^{tree}"); err != nil {
			return "", err
		}
		commit = append(commit, "-p", string(parent))
	}
	var entries, paths strings.Builder
	for name, entry := range exact {
		if !entry.Exists() {
			entry = Entry{Mode: "0", ID: parent}
		}
		fmt.Fprintf(&entries, "%s %s\t%s\x00", entry.Mode, entry.ID, name)
	}
	for _, name := range names {
		paths.WriteString(name + "\x00")
	}
	if _, err := g.feed(ctx, entries.String(), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	if _, err := g.feed(ctx, paths.String(), "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	tree, err := g.line(ctx, "write-tree")
	if err != nil || tree == before {
		return parent, err
	}
	if g.do(ctx, "var", "GIT_COMMITTER_IDENT") != nil { // nobody has told git who they are
		g = g.with("-c", "user.name=fr", "-c", "user.email=fr@localhost")
	}
	id, err := g.line(ctx, append(commit, tree)...)
	return OID(id), err
}
