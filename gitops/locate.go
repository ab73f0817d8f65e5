package gitops

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// RootedAt returns the repository of the checkout whose top folder is dir, which must be a real path. It starts
// no process, for callers that must finish in milliseconds. As a result it does not find a checkout that has no
// .git and is known only from core.worktree.
func RootedAt(dir string) (*Repo, bool) {
	nested, err := Checkout{Dir: dir}.Nested(".")
	if err != nil {
		return nil, false
	}
	if _, err := os.Lstat(filepath.Join(nested.GitDir, "HEAD")); err != nil {
		return nil, false
	}
	gitDir, err := filepath.EvalSymlinks(nested.GitDir)
	if err != nil {
		return nil, false
	}
	commonDir, err := filepath.EvalSymlinks(nested.hardening.commonDir)
	return &Repo{CommonDir: commonDir, Here: Checkout{Dir: dir, GitDir: gitDir}}, err == nil
}

// QuickBranch is like Branch, but reads the HEAD file instead of starting git where it can.
func (c Checkout) QuickBranch(ctx context.Context) (string, error) {
	const reftableStub = ".invalid" // the branch that the HEAD file names when the real HEAD is in a reftable
	head, err := readSmallFile(filepath.Join(c.GitDir, "HEAD"))
	branch, onBranch := strings.CutPrefix(strings.TrimRight(head, "\r\n"), "ref: "+localPrefix)
	switch {
	case err != nil || branch == reftableStub:
		return c.Branch(ctx)
	case onBranch:
		return branch, nil
	}
	return "", nil
}
