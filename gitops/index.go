package gitops

import (
	"context"
	"fmt"
	"strings"
)

// StoredHead is Head for a checkout that may be nested, where its own settings
// could name a folder that is gone.
func (c Checkout) StoredHead(ctx context.Context) (OID, error) {
	g, done, err := c.openStore(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	head, err := g.optional(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	return OID(head), err
}

// Staged returns the files and links whose content in the index is not head's.
func (c Checkout) Staged(ctx context.Context, head OID) (map[string]Entry, error) {
	g, done, err := c.openStore(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	base := string(head)
	if head == "" {
		if base, err = g.line(ctx, "hash-object", "-t", "tree", "/dev/null"); err != nil {
			return nil, err
		}
	}
	out, err := g.run(ctx, "diff-index", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames", "--ita-invisible-in-index",
		"--ignore-submodules=all", "--diff-filter=AMT", base, "--")
	staged := map[string]Entry{}
	for output := splitOutput(out, "\x00"); len(output) > 1; output = output[2:] {
		fields := strings.Fields(output[0])
		if len(fields) != 5 {
			return nil, fmt.Errorf("git described a change as %q", output[0])
		}
		staged[output[1]] = Entry{Mode: fields[1], ID: OID(fields[3])}
	}
	return staged, err
}

// Pristine returns the blob of each committed file that the checkout has not
// changed, so that git can bring it back.
func (c Checkout) Pristine(ctx context.Context) (map[string]Entry, error) {
	head, err := c.StoredHead(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := c.Tree(ctx, head)
	if err != nil {
		return nil, err
	}
	survey, err := c.Survey(ctx)
	for _, change := range survey.Changes {
		delete(entries, change.Path)
	}
	return entries, err
}
