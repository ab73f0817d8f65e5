package gitops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fr/runner"
)

// CommitOnly commits the named files as they are in the working tree, with the user's identity and signing
// settings. Other staged changes stay staged, and a failure leaves the index as it was. If prompts is set,
// signing may ask for a passphrase. It fails on a hardened checkout.
func (c Checkout) CommitOnly(ctx context.Context, names []string, message string, prompts bool) (OID, error) {
	if c.hardening != nil {
		return "", errors.New("git must not commit on the host in a checkout that a container can write")
	}
	g := c.git().with("--literal-pathspecs", "-c", "maintenance.auto=false", "-c", "gc.auto=0")
	listed, err := g.run(ctx, append([]string{"ls-files", "-z", "--"}, names...)...)
	if err != nil {
		return "", err
	}
	tracked := splitOutput(listed, "\x00")
	added := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(tracked, name) })
	if err := c.IntendToAdd(ctx, added); err != nil {
		return "", err
	}
	commit := g.command(append([]string{"commit", "--quiet", "--only", "--cleanup=whitespace", "--message", message, "--"}, names...)...)
	commit.Prompts = prompts
	if _, err := runner.Capture(ctx, commit); err != nil {
		return "", errors.Join(err, g.do(context.WithoutCancel(ctx), append([]string{"update-index", "--force-remove", "--"}, added...)...))
	}
	return c.Head(ctx)
}

// CommitFiles creates a commit on parent, or a root commit if parent is "". As in `git commit`, the named files
// are read from the working tree and passed through their filters. The entries in exact are committed unchanged,
// and a zero Entry deletes its path.
//
// It returns parent if nothing differs. It changes neither HEAD nor the index.
func (c Checkout) CommitFiles(ctx context.Context, parent OID, names []string, exact map[string]Entry, message string) (OID, error) {
	g, done, err := c.open(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	index, discard, err := tempIndex()
	if err != nil {
		return "", err
	}
	defer discard()
	g = g.lowMemory().withIndex(index).with("-c", "core.sparseCheckout=false", "-c", "core.safecrlf=false")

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
	var entries strings.Builder
	for name, entry := range exact {
		if !entry.Exists() {
			entry = Entry{Mode: "0", ID: parent} // mode 0 deletes the path; the ID only needs the right length
		}
		fmt.Fprintf(&entries, "%s %s\t%s\x00", entry.Mode, entry.ID, name)
	}
	if _, err := g.feed(ctx, entries.String(), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	if _, err := g.feed(ctx, nulTerminated(names), "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	tree, err := g.line(ctx, "write-tree")
	if err != nil || tree == before {
		return parent, err
	}
	if g.do(ctx, "var", "GIT_COMMITTER_IDENT") != nil { // the user has no name or email configured
		g = g.with("-c", "user.name=fr", "-c", "user.email=fr@localhost")
	}
	id, err := g.line(ctx, append(commit, tree)...)
	return OID(id), err
}
