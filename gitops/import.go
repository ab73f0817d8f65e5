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

// Importer writes content to a repository without running any filter. Import reports any failure to write.
type Importer struct{ out *bufio.Writer }

// Blob stores the next size bytes of content as a blob.
func (i Importer) Blob(size int64, content io.Reader) error {
	_, _ = fmt.Fprintf(i.out, "blob\ndata %d\n", size)
	_, err := io.CopyN(i.out, content, size)
	return err
}

// Import creates a commit on parent with `git fast-import`, and points ref at it. The write callback stores the
// blobs and returns the entries that differ from parent, with the zero Entry for a deletion.
func (c Checkout) Import(ctx context.Context, ref string, parent OID, write func(Importer) (map[string]Entry, error)) (OID, error) {
	g, done, err := c.withoutFiles().open(ctx)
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
	// Keep the objects in a pack: git maps all of a loose object into memory to read it, but only part of a pack.
	err = g.with("-c", "fastimport.unpackLimit=0", "-c", "pack.compression=1", "-c", "core.ignoreCase=false").
		stream(ctx, reader, &out, "fast-import", "--quiet", "--force", "--done", "--big-file-threshold=1m")
	_ = reader.Close()
	if cause := <-written; cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
		return "", cause
	}
	return OID(strings.TrimSpace(out.String())), err
}

func (i Importer) commit(ref string, parent OID, changes map[string]Entry) error {
	_, _ = fmt.Fprintf(i.out, "commit %s\nmark :1\ncommitter fr <fr@localhost> %d +0000\ndata %d\n%s\n",
		ref, time.Now().Unix(), len(ref), ref)
	if parent != "" {
		_, _ = fmt.Fprintf(i.out, "from %s\n", parent)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	names := slices.Sorted(maps.Keys(changes))
	for _, name := range names { // deletions come first, because a folder may replace a deleted file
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
