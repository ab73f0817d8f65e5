package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fr/state/safefs"
)

// Checkout is a working tree with its own HEAD and index.
type Checkout struct {
	Dir    string
	GitDir string

	// hardening is nil for a checkout that only the operator writes.
	hardening *hardening
}

// git uses the checkout's real git folder, and so trusts the settings in it. If the checkout may be hardened,
// use open instead.
func (c Checkout) git() git {
	g := git{dir: c.Dir, flags: []string{"--git-dir", c.GitDir, "--work-tree", c.Dir}}
	if c.hardening != nil {
		g = g.with(c.hardening.filters.flags...).withEnv(c.hardening.filters.env...)
	}
	return g
}

// metadata is for commands that need only the git folder, so they work after the working tree is deleted. It
// does not harden them: use it only for commands in which no setting can make git start a program.
func (c Checkout) metadata() git { return git{dir: c.GitDir, flags: []string{"--git-dir", c.GitDir}} }

// Branch returns the branch that is checked out, or "" when HEAD is detached.
func (c Checkout) Branch(ctx context.Context) (string, error) {
	ref, err := c.metadata().optional(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, localPrefix), err
}

// IsOn reports whether the HEAD file names a branch, and starts no process. With a reftable it is always false.
func (c Checkout) IsOn(branch string) bool {
	head, _ := readSmallFile(filepath.Join(c.GitDir, "HEAD")) // Branch reports one that can't be read
	return head == "ref: "+LocalRef(branch)+"\n"
}

// Head returns the commit that is checked out, or "" on a branch without commits.
func (c Checkout) Head(ctx context.Context) (OID, error) {
	return c.metadata().resolve(ctx, "HEAD")
}

// Relink restores the .git file of a linked worktree, and creates the worktree's folder if it is missing.
func (c Checkout) Relink() error {
	path, link := filepath.Join(c.Dir, ".git"), "gitdir: "+c.GitDir+"\n"
	if current, err := readSmallFile(path); err == nil && current == link {
		return nil
	}
	// This must not be RemoveAll: a .git folder is a repository, and may hold someone's work.
	if err := safefs.RemoveFile(path); err != nil {
		return fmt.Errorf("restore the worktree's .git file: %w", err)
	}
	if err := os.MkdirAll(c.Dir, 0o777); err != nil {
		return err
	}
	return writeText(path, os.O_CREATE|os.O_EXCL, link)
}

// RefreshIndex has git check the files against the index, and store the sizes and times of those that match.
func (c Checkout) RefreshIndex(ctx context.Context) error {
	_, err := c.query(ctx, "", "-c", "core.splitIndex=false", "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh",
		"--force-write-index")
	return err
}

// Switch checks out an existing branch. It fails rather than overwrite an uncommitted or ignored file.
func (c Checkout) Switch(ctx context.Context, branch string) error {
	return c.git().do(ctx, "switch", "--quiet", "--no-guess", "--no-overwrite-ignore", "--no-recurse-submodules", "--", branch)
}

// Operation is a git command that was started in a checkout and has not been finished or aborted.
type Operation string

// The operations, by the name of their command.
const (
	NoOperation Operation = ""
	Rebase      Operation = "rebase"
	Merge       Operation = "merge"
	CherryPick  Operation = "cherry-pick"
	Revert      Operation = "revert"
	Bisect      Operation = "bisect"
)

// operationIndicators has the parts of a git folder that show an operation. The first that exists counts.
var operationIndicators = []struct {
	file      string
	operation Operation
}{
	{"rebase-merge", Rebase}, {"rebase-apply", Rebase}, {"MERGE_HEAD", Merge}, {"REVERT_HEAD", Revert},
	{"CHERRY_PICK_HEAD", CherryPick}, {"sequencer", CherryPick}, {"BISECT_LOG", Bisect},
}

// Unfinished returns the operation that is in progress, or NoOperation.
func (c Checkout) Unfinished() (Operation, error) {
	for _, indicator := range operationIndicators {
		if _, err := os.Lstat(filepath.Join(c.GitDir, indicator.file)); err == nil {
			return indicator.operation, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return NoOperation, err
		}
	}
	return NoOperation, nil
}
