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

	// hardening is nil for a checkout that only the operator writes.
	hardening *hardening
}

// git trusts the checkout's git folder. Where it may be guarded, use open.
func (c Checkout) git() git {
	g := git{dir: c.Dir, flags: []string{"--git-dir", c.GitDir, "--work-tree", c.Dir}}
	if c.hardening != nil {
		g = g.with(c.hardening.filters.flags...).withEnv(c.hardening.filters.env...)
	}
	return g
}

// metadata runs commands that need no working tree, which may be gone. They
// must be ones that no setting can make start a program.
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

// Relink restores the .git file of a linked worktree, making its folder if need be.
func (c Checkout) Relink() error {
	path, link := filepath.Join(c.Dir, ".git"), "gitdir: "+c.GitDir+"\n"
	if current, err := readSmallFile(path); err == nil && current == link {
		return nil
	}
	// Not RemoveAll: a folder there is a repository, and someone's work.
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(c.Dir, 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(link)
	return errors.Join(err, file.Close())
}

// Populate writes the files of a worktree that was just added.
func (c Checkout) Populate(ctx context.Context) error {
	return c.git().with("-c", "core.ignoreStat=false").do(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
}

// Repopulate writes the files that a checkout lacks, and finishes a Populate
// that was cut short. Nothing else may be using the checkout.
func (c Checkout) Repopulate(ctx context.Context) error {
	index := filepath.Join(c.GitDir, "index")
	info, err := os.Lstat(index)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	usable := err == nil && info.Mode().IsRegular() // git would write through a link
	if err := os.RemoveAll(index + ".lock"); err != nil {
		return err
	}
	g, done, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer done()
	g = g.with("-c", "core.ignoreStat=false", "-c", "core.splitIndex=false")
	if !usable {
		if err := os.RemoveAll(index); err != nil {
			return err
		}
		return g.do(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
	}
	missing, err := g.run(ctx, "ls-files", "-z", "--deleted", "--deduplicate")
	if err != nil {
		return err
	}
	_, err = g.feed(ctx, missing, "checkout-index", "--index", "--quiet", "-z", "--stdin")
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
