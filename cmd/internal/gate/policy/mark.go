package policy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fr/gitops"
	"fr/state"
)

// mark is how things stood when the site was prepared.
type mark struct {
	Commit gitops.OID `json:"commit"`
	// AccountPaths is kept so that an audit looks at the same files, whatever its environment.
	AccountPaths []string          `json:"account_paths"`
	Account      map[string]string `json:"account"`
	// Base is a digest of the state of the base checkout.
	Base string `json:"base"`
}

const markFile = "mark.json"

// Mark notes how things stand now, for audits to compare with. It returns the
// account's files whose changes since the last mark it thereby accepts.
func (s Checkout) Mark(ctx context.Context) (accepted []string, err error) {
	if old, err := state.ReadDocument[mark](s.Evidence().PrivateFile(markFile)); err == nil {
		accepted = old.changedAccountFiles()
	}
	now := mark{AccountPaths: accountPaths(s.Project.Home)}
	now.Account = digests(now.AccountPaths)
	if now.Commit, err = s.Git.Head(ctx); err != nil {
		return nil, err
	}
	if now.Base, err = s.baseDigest(ctx); err != nil {
		return nil, err
	}
	return accepted, state.WriteDocument(s.Evidence().PrivateFile(markFile), now, 0o600)
}

// lastMark is nil when the site was never prepared.
func (s Checkout) lastMark() (*mark, error) {
	last, err := state.ReadDocument[mark](s.Evidence().PrivateFile(markFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return &last, err
}

func (m mark) changedAccountFiles() []string { return differing(m.Account, digests(m.AccountPaths)) }

func (s Checkout) baseDigest(ctx context.Context) (string, error) {
	base, err := s.Base(ctx)
	if base.Dir == "" {
		return "", err
	}
	summary, err := base.Summary(ctx)
	var text strings.Builder
	fmt.Fprintln(&text, summary.Branch, summary.Head)
	for _, change := range summary.Changes {
		fmt.Fprintf(&text, "%q %s\n", change.Path, change.Kind)
		// A folder here is another checkout, which may be the site.
		if info, err := os.Lstat(filepath.Join(base.Dir, change.Path)); err == nil && !info.IsDir() {
			fmt.Fprintln(&text, info.Size(), info.ModTime().UnixNano())
		}
	}
	return state.Digest(text.String()), err
}
