package gitops

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// RootedAt returns the repository that has a checkout whose top folder is the
// real path dir. It starts no process, for callers that have milliseconds, and
// so does not see a checkout that only core.worktree places.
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

// QuickBranch is Branch without a process, wherever HEAD is a plain file.
func (c Checkout) QuickBranch(ctx context.Context) (string, error) {
	const reftableStub = ".invalid"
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
