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

// AddDetached registers a locked worktree with a detached HEAD at a commit. It writes no files and no index. The
// worktree inherits the sparse-checkout patterns of Here, unless Here is hardened.
func (r *Repo) AddDetached(ctx context.Context, path string, at OID, lockReason string) error {
	g := r.git()
	if r.Here.Dir != "" && r.Here.hardening == nil {
		g = r.Here.git()
	}
	return g.with("-c", "worktree.useRelativePaths=false").do(ctx,
		"worktree", "add", "--quiet", "--no-checkout", "--detach", "--lock", "--reason", lockReason, "--", path, string(at))
}

// CopyIndex copies the index of another checkout, with its staged files and conflicts, to a new worktree. It
// clears the skip-worktree flag of the paths in unskip.
func (c Checkout) CopyIndex(ctx context.Context, from Checkout, unskip []string) error {
	entries, err := os.ReadDir(from.GitDir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); entry.Type().IsRegular() && (name == "index" || strings.HasPrefix(name, "sharedindex.")) {
			err := copyIndex(filepath.Join(from.GitDir, name), filepath.Join(c.GitDir, name))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("copy the index of %s: %w", from.Dir, err)
			}
		}
	}
	return uncheckedPaths{skipped: unskip}.clearFlags(ctx, c.indexEditor())
}

// ResetIndex makes the index of a new worktree match HEAD.
func (c Checkout) ResetIndex(ctx context.Context) error {
	return c.indexEditor().do(ctx, "read-tree", "--no-recurse-submodules", "HEAD")
}

// IntendToAdd makes git track files, even ignored ones, without staging their content. It trusts the checkout's
// git folder, so don't use it on a worktree that a container has written.
func (c Checkout) IntendToAdd(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := c.indexEditor().with("--literal-pathspecs").feed(ctx, strings.Join(names, "\x00"),
		"add", "--intent-to-add", "--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

// AdoptFiles refreshes a copied index against the files of the new worktree. Without that, plumbing such as `git
// apply --index` would see every file as changed.
//
// Git reads only the files whose size or modification time differs from the index. It marks the others
// assume-unchanged, so the caller must call Unassume afterwards, even after an error.
func (c Checkout) AdoptFiles(ctx context.Context) error {
	// Git normally updates a file's cached inode and times only after reading the file.
	// With core.ignoreStat it also updates them when it sets assume-unchanged, without reading.
	return c.indexEditor().lowMemory().
		with("-c", "core.ignoreStat=true", "-c", "core.checkStat=minimal", "-c", "core.trustCtime=false", "-c", "core.preloadIndex=false").
		do(ctx, "update-index", "-q", "--unmerged", "--ignore-missing", "--ignore-submodules", "--really-refresh")
}

// Unassume clears the assume-unchanged flag of the named paths, none of which may be in conflict.
func (c Checkout) Unassume(ctx context.Context, names []string) error {
	return uncheckedPaths{assumed: names}.clearFlags(ctx, c.indexEditor().lowMemory())
}

// indexEditor is for commands that write the checkout's real index. It overrides the settings that would split
// the index or mark its entries assume-unchanged.
func (c Checkout) indexEditor() git {
	return c.git().with("-c", "core.splitIndex=false", "-c", "core.ignoreStat=false")
}
