package gitops

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
)

// The modes of an Entry.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeLink       = "120000"
	ModeSubmodule  = "160000"
)

// Store returns the repository as a Checkout, for the methods that need no working tree.
func (r *Repo) Store() Checkout { return Checkout{GitDir: r.CommonDir} }

// Tree returns every entry of a commit or tree, and none for the zero OID.
func (c Checkout) Tree(ctx context.Context, id OID) (map[string]Entry, error) {
	if id == "" {
		return map[string]Entry{}, nil
	}
	return parseTree(c.withoutFiles().query(ctx, "", "ls-tree", "-r", "-z", "--full-tree", string(id)))
}

// ReadBlobs calls take with the raw content of each blob, in order. take need not read all of it.
func (c Checkout) ReadBlobs(ctx context.Context, ids []OID, take func(i int, size int64, content io.Reader) error) error {
	if len(ids) == 0 {
		return nil
	}
	g, done, err := c.withoutFiles().open(ctx)
	if err != nil {
		return err
	}
	defer done()
	reader, writer := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		writer.CloseWithError(g.stream(ctx, strings.NewReader(oidLines("", ids)), writer, "cat-file", "--batch", "--buffer"))
	}()
	defer func() { _ = reader.Close(); <-ended }()

	output := bufio.NewReaderSize(reader, 64<<10)
	for i, id := range ids {
		header, err := output.ReadString('\n')
		if err != nil {
			return err
		}
		var size int64
		if _, err := fmt.Sscanf(header, string(id)+" blob %d\n", &size); err != nil {
			return fmt.Errorf("git has no blob %s: it answered %q", id, header)
		}
		content := &io.LimitedReader{R: output, N: size}
		if err := take(i, size, content); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, output, content.N+1); err != nil {
			return err
		}
	}
	return nil
}

// Missing returns the set of the given objects that the repository does not have.
func (c Checkout) Missing(ctx context.Context, ids []OID) (map[OID]bool, error) {
	missing := map[OID]bool{}
	if len(ids) == 0 {
		return missing, nil
	}
	// This avoids cat-file, which in a partial clone would fetch each missing object.
	out, err := c.withoutFiles().query(ctx, oidLines("", ids),
		"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin")
	for _, id := range ids {
		missing[id] = true
	}
	for _, id := range parseOIDs(out) {
		delete(missing, id)
	}
	return missing, err
}
