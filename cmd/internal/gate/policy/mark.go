package policy

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"fr/gitops"
	"fr/state"
)

// mark is the state that `fr prepare` saves for later audits to compare with.
type mark struct {
	Commit gitops.OID `json:"commit"`
	// AccountPaths is stored so that an audit checks the same files even if its environment differs. Account has their
	// digests.
	AccountPaths []string          `json:"account_paths"`
	Account      map[string]string `json:"account"`
	// Base is a digest of the state of the base checkout.
	Base string `json:"base"`
}

const markFile = "mark.json"

// Mark saves the current commit and the state of the operator's account and of the base checkout, for audits to compare
// with. It returns the account's files that changed since the previous mark, which audits will no longer report.
func (c Checkout) Mark(ctx context.Context) (accepted []string, err error) {
	if old, err := c.lastMark(); err == nil {
		accepted = old.changedAccountFiles()
	}
	now := mark{AccountPaths: accountPaths(c.Project.Home)}
	now.Account = digests(now.AccountPaths)
	if now.Commit, err = c.Git.Head(ctx); err != nil {
		return nil, err
	}
	if now.Base, err = c.baseDigest(ctx); err != nil {
		return nil, err
	}
	return accepted, state.WriteDocument(c.Evidence().PrivateFile(markFile), now, 0o600)
}

// lastMark returns the zero mark and fs.ErrNotExist if the checkout was never prepared.
func (c Checkout) lastMark() (mark, error) {
	return state.ReadDocument[mark](c.Evidence().PrivateFile(markFile))
}

func (m mark) changedAccountFiles() []string { return changedNames(m.Account, digests(m.AccountPaths)) }

// baseDigest summarizes the base checkout's HEAD and uncommitted files. It returns "" if Base finds no checkout.
func (c Checkout) baseDigest(ctx context.Context) (string, error) {
	base, err := c.Base(ctx)
	if base.Dir == "" {
		return "", err
	}
	summary, err := base.Summary(ctx)
	var text strings.Builder
	fmt.Fprintln(&text, summary.Branch, summary.Head)
	for _, change := range summary.Changes {
		fmt.Fprintf(&text, "%q %s\n", change.Path, change.Kind)
		// Git lists a folder only if it is a nested checkout. That may be c itself, so its size and time are left out.
		if info, err := os.Lstat(filepath.Join(base.Dir, change.Path)); err == nil && !info.IsDir() {
			fmt.Fprintln(&text, info.Size(), info.ModTime().UnixNano())
		}
	}
	return state.Digest(text.String()), err
}
