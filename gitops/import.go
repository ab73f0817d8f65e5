package gitops

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

// Importer writes raw content to a repository, past every filter. A failed
// write is reported by Import.
type Importer struct{ out *bufio.Writer }

// Blob stores size bytes.
func (i Importer) Blob(size int64, content io.Reader) error {
	_, _ = fmt.Fprintf(i.out, "blob\ndata %d\n", size)
	_, err := io.CopyN(i.out, content, size)
	return err
}

// Import has write store blobs and return how a tree differs from parent's,
// with the zero Entry for a deletion. It commits that tree, and points ref at it.
func (c Checkout) Import(ctx context.Context, ref string, parent OID, write func(Importer) (map[string]Entry, error)) (OID, error) {
	g, done, err := c.openStore(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	reader, writer := io.Pipe()
	written := make(chan error, 1)
	go func() {
		importer := Importer{out: bufio.NewWriterSize(writer, 128<<10)}
		changes, err := write(importer)
		if err == nil {
			err = importer.commit(ref, parent, changes)
		}
		_ = writer.Close()
		written <- err
	}()
	var out strings.Builder
	// A pack, unlike a loose object, is read without mapping all of it.
	err = g.with("-c", "fastimport.unpackLimit=0", "-c", "pack.compression=1", "-c", "core.ignoreCase=false").
		stream(ctx, reader, &out, "fast-import", "--quiet", "--force", "--done", "--big-file-threshold=1m")
	_ = reader.Close()
	if cause := <-written; cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
		return "", cause
	}
	return OID(strings.TrimSpace(out.String())), err
}

func (i Importer) commit(ref string, parent OID, changes map[string]Entry) error {
	_, _ = fmt.Fprintf(i.out, "commit %s\nmark :1\ncommitter fr <fr@localhost> %d +0000\ndata %d\n%s\n", ref, time.Now().Unix(), len(ref), ref)
	if parent != "" {
		_, _ = fmt.Fprintf(i.out, "from %s\n", parent)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	names := slices.Sorted(maps.Keys(changes))
	for _, name := range names { // first, since a folder may take a deleted file's name
		if !changes[name].Exists() {
			_, _ = fmt.Fprintf(i.out, "D \"%s\"\n", quote.Replace(name))
		}
	}
	for _, name := range names {
		if entry := changes[name]; entry.Exists() {
			_, _ = fmt.Fprintf(i.out, "M %s %s \"%s\"\n", entry.Mode, entry.ID, quote.Replace(name))
		}
	}
	_, _ = i.out.WriteString("\nget-mark :1\ndone\n")
	return i.out.Flush()
}

// Missing returns those of the objects that the repository lacks.
func (c Checkout) Missing(ctx context.Context, ids []OID) (map[OID]bool, error) {
	missing := map[OID]bool{}
	if len(ids) == 0 {
		return missing, nil
	}
	g, done, err := c.openStore(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	// Not cat-file, which in a partial clone would ask the remote for each one.
	out, err := g.feed(ctx, oidLines("", ids), "rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin")
	for _, id := range ids {
		missing[id] = true
	}
	for _, id := range parseOIDs(out) {
		delete(missing, id)
	}
	return missing, err
}

// SetRefs points each ref at an object, or deletes it for the zero OID.
func (r *Repo) SetRefs(ctx context.Context, refs map[string]OID) error {
	var script strings.Builder
	for ref, id := range refs {
		if id == "" {
			fmt.Fprintf(&script, "delete %s\n", ref)
		} else {
			fmt.Fprintf(&script, "update %s %s\n", ref, id)
		}
	}
	_, err := r.git().feed(ctx, script.String(), "update-ref", "--stdin")
	return err
}

// Format returns the hash by which the repository names its objects.
func (r *Repo) Format(ctx context.Context) (ObjectFormat, error) {
	format, err := r.git().line(ctx, "rev-parse", "--show-object-format")
	return ObjectFormat(format), err
}
