package gitops

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Checkout is a working tree with its own HEAD and index.
type Checkout struct {
	Dir    string
	GitDir string
}

func (c Checkout) git() git {
	return git{dir: c.Dir, flags: []string{"--git-dir", c.GitDir, "--work-tree", c.Dir}}
}

// metadata runs commands that need no working tree, which may be gone.
func (c Checkout) metadata() git { return git{dir: c.GitDir, flags: []string{"--git-dir", c.GitDir}} }

// Branch returns the branch that is checked out, or "" when HEAD is detached.
func (c Checkout) Branch(ctx context.Context) (string, error) {
	ref, err := c.metadata().optional(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, localPrefix), err
}

// Head returns the commit that is checked out, or "" on a branch without commits.
func (c Checkout) Head(ctx context.Context) (OID, error) {
	head, err := c.metadata().optional(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	return OID(head), err
}

// Config returns a setting as this checkout sees it, or "" when it is unset.
func (c Checkout) Config(ctx context.Context, key string) (string, error) {
	return c.metadata().optional(ctx, "config", "--get", key)
}

// Populate writes the files that a checkout lacks, from its index or, when it
// has none yet, from HEAD. It finishes an earlier call that was cut short, so
// nothing else may be using the checkout.
func (c Checkout) Populate(ctx context.Context) error {
	if err := os.Remove(filepath.Join(c.GitDir, "index.lock")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_, err := os.Stat(filepath.Join(c.GitDir, "index"))
	if errors.Is(err, fs.ErrNotExist) {
		return c.git().with("-c", "core.ignoreStat=false").do(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
	} else if err != nil {
		return err
	}
	missing, err := c.git().run(ctx, "ls-files", "-z", "--deleted", "--deduplicate")
	if err != nil {
		return err
	}
	_, err = c.git().feed(ctx, missing, "checkout-index", "--index", "--quiet", "-z", "--stdin")
	return err
}

// Switch checks out an existing branch, keeping uncommitted and ignored files
// or failing.
func (c Checkout) Switch(ctx context.Context, branch string) error {
	return c.git().do(ctx, "switch", "--quiet", "--no-guess", "--no-overwrite-ignore", "--no-recurse-submodules", "--", branch)
}

// Operation is something that git has begun in a checkout and not finished.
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

// Unfinished returns the operation that is under way.
func (c Checkout) Unfinished() (Operation, error) {
	for _, sign := range []struct {
		file      string
		operation Operation
	}{
		{"rebase-merge", Rebase}, {"rebase-apply", Rebase}, {"MERGE_HEAD", Merge}, {"REVERT_HEAD", Revert},
		{"CHERRY_PICK_HEAD", CherryPick}, {"sequencer", CherryPick}, {"BISECT_LOG", Bisect},
	} {
		if _, err := os.Lstat(filepath.Join(c.GitDir, sign.file)); err == nil {
			return sign.operation, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return NoOperation, err
		}
	}
	return NoOperation, nil
}
