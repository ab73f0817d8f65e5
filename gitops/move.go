package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/runner"
	"fr/state/safefs"
)

// Move takes a checkout's files, index and branch from one Work to another. Its exported fields are all that Resume needs, so store
// them before calling Apply.
//
// Apply holds git's lock on the index, and moves the branch last. Until then the move can be undone.
type Move struct {
	Branch string `json:"branch"`
	From   Work   `json:"from"`
	To     Work   `json:"to"`
	// Opens is the operation that the move leaves open at a conflict, if any. Stash then has the uncommitted work, if there was any.
	Opens Operation `json:"opens,omitempty"`
	Stash OID       `json:"stash,omitempty"`

	checkout Checkout
	dir      string
	isSparse bool
	// intended are the paths that were added with --intent-to-add.
	intended []string
	stop     *Stop
	edits    []Edit
}

// ErrChanged means that someone edited, staged or committed after BeginMove.
var ErrChanged = errors.New("the checkout has changed")

// ErrIndexLocked means that another git command holds the lock on the index.
var ErrIndexLocked = errors.New("the index is locked")

// lockText tells a Move's lock on the index from git's own.
const lockText = "fr sync\n"

func (m *Move) file(name string) string { return filepath.Join(m.dir, name) }

func (m *Move) index() string { return filepath.Join(m.checkout.GitDir, "index") }

// Submodules returns the paths of the submodules that the move adds, or records another commit for. It does not check them out.
func (m *Move) Submodules() []string {
	return editedPaths(slices.DeleteFunc(slices.Clone(m.edits), func(edit Edit) bool { return edit.After.Mode != ModeSubmodule }))
}

// Apply makes the move, and logs it in the reflog with the reason. After an error, call Settle.
func (m *Move) Apply(ctx context.Context, repo *Repo, reason string) error {
	g, done, err := m.open(ctx)
	if err != nil {
		return err
	}
	defer done()
	if err := m.lock(); err != nil {
		return err
	}
	if err := m.checkUnchanged(ctx, g); err != nil {
		return err
	}
	if err := errors.Join(copyIndex(m.file(filesIndex), m.file(nextIndex)), m.beginStop(ctx)); err != nil {
		return err
	}
	g = g.withIndex(m.file(nextIndex))
	if err := m.writeFiles(ctx, g, repo); err != nil {
		return err
	}
	if err := m.unstage(ctx, g); err != nil {
		return err
	}
	if err := m.install(nextIndex); err != nil {
		return err
	}
	if err := m.checkout.SetOwnRef(ctx, "ORIG_HEAD", RefValue(m.From.Head), reason); err != nil {
		return err
	}
	if m.stop != nil {
		return m.finishStop(ctx)
	}
	return repo.ReplaceTip(ctx, m.Branch, m.From.Head, m.To.Head, reason)
}

func (m *Move) lock() error { return lockIndex(m.index(), lockText) }

func (m *Move) holdsLock() bool { return holdsIndexLock(m.index(), lockText) }

func (m *Move) checkUnchanged(ctx context.Context, g git) error {
	if unmoved, err := m.isOnBranchAt(ctx, m.From.Head); err != nil {
		return err
	} else if operation, err := m.checkout.Unfinished(); err != nil || !unmoved || operation != NoOperation {
		return errors.Join(err, ErrChanged)
	}
	if safefs.DigestFile(m.index()) == safefs.DigestFile(m.file(foundIndex)) {
		return nil
	}
	// A mere `git status` rewrites the file.
	before, beforeErr := g.withIndex(m.file(foundIndex)).run(ctx, "ls-files", "-z", "-v", "--stage")
	now, err := g.run(ctx, "ls-files", "-z", "-v", "--stage")
	if err := errors.Join(beforeErr, err); err != nil || now == before {
		return err
	}
	return ErrChanged
}

func (m *Move) isOnBranchAt(ctx context.Context, commit OID) (bool, error) {
	if branch, err := m.checkout.QuickBranch(ctx); err != nil || branch != m.Branch {
		return false, err
	}
	head, err := m.checkout.Head(ctx)
	return head == commit, err
}

// writingFile is in a Move's folder from when git may have written to the checkout's files.
const writingFile = "writing"

// writeFiles has git write the files that differ. It first checks that none of them has changed, and otherwise writes nothing.
func (m *Move) writeFiles(ctx context.Context, g git, repo *Repo) error {
	g, err := m.keepingSparse(ctx, g, repo)
	if err != nil {
		return err
	}
	if err := safefs.Touch(m.file(writingFile)); err != nil {
		return err
	}
	out, err := runner.Capture(ctx, g.command("read-tree", "-m", "-u", string(m.From.Files), string(m.To.Files)))
	if failedWith(err, "not uptodate") || failedWith(err, "would be overwritten") || failedWith(err, "would lose untracked") {
		return errors.Join(os.Remove(m.file(writingFile)), ErrChanged)
	}
	// Git only warns of a file that it can't delete.
	if err == nil && strings.Contains(string(out.Stderr), "unable to unlink") {
		return fmt.Errorf("git could not update the files of %s\n%s", m.checkout.Dir, out.Stderr)
	}
	return err
}

// unstage turns the index that g uses from the one that matches the files into the one that the checkout will have.
func (m *Move) unstage(ctx context.Context, g git) error {
	if m.stop != nil {
		return m.stop.markConflicts(ctx, g)
	} else if m.To.Files == m.To.Index {
		return nil
	}
	if err := g.do(ctx, "read-tree", "-m", "-i", string(m.To.Files), string(m.To.Index)); err != nil {
		return err
	}
	present := slices.DeleteFunc(slices.Clone(m.intended), func(name string) bool {
		_, err := os.Lstat(filepath.Join(m.checkout.Dir, name))
		return err != nil
	})
	return g.with("--literal-pathspecs").forPaths(ctx, present,
		"add", "--intent-to-add", "--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
}

// install makes one of the Move's copies the checkout's index.
func (m *Move) install(name string) error { return m.checkout.installIndex(m.file(name)) }
