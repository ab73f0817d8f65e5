package gitops

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"

	"fr/runner"
)

// The modes of an Entry.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeLink       = "120000"
	ModeSubmodule  = "160000"
)

// ObjectFormat is the hash by which a repository names its objects.
type ObjectFormat string

// The formats that git has.
const (
	SHA1   ObjectFormat = "sha1"
	SHA256 ObjectFormat = "sha256"
)

// Format tells the format from the length of a name.
func (id OID) Format() ObjectFormat {
	if len(id) == 2*sha256.Size {
		return SHA256
	}
	return SHA1
}

// NewBlob returns the hash that names a blob once its size bytes are written to it.
func (f ObjectFormat) NewBlob(size int64) hash.Hash {
	sum := sha1.New()
	if f == SHA256 {
		sum = sha256.New()
	}
	_, _ = fmt.Fprintf(sum, "blob %d\x00", size)
	return sum
}

// lowMemory has git stream large files and map little of a pack at a time, so
// that its memory does not grow with the size of a file.
func (g git) lowMemory() git {
	return g.with("-c", "core.bigFileThreshold=16m", "-c", "core.packedGitWindowSize=8m", "-c", "core.packedGitLimit=32m")
}

// stream runs a command whose input or output is too large to hold.
func (g git) stream(ctx context.Context, input io.Reader, output io.Writer, args ...string) error {
	command := g.lowMemory().command(args...)
	command.Stdin = input
	var stderr bytes.Buffer
	err := runner.Stream(ctx, command, output, &stderr)
	if failure, ok := errors.AsType[*runner.Failure](err); ok {
		failure.Output = stderr.String()
	}
	return err
}

// openStore is open for commands that read only objects, refs and the index,
// and so work when the checkout's folder is gone.
func (c Checkout) openStore(ctx context.Context) (g git, done func(), err error) {
	c.Dir = c.GitDir
	return c.open(ctx)
}

// Store is the repository as a checkout, for the calls that need no files.
func (r *Repo) Store() Checkout { return Checkout{GitDir: r.CommonDir} }

// Tree returns every entry of a commit or tree, and none for the zero OID.
func (c Checkout) Tree(ctx context.Context, id OID) (map[string]Entry, error) {
	if id == "" {
		return map[string]Entry{}, nil
	}
	g, done, err := c.openStore(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	out, err := g.run(ctx, "ls-tree", "-r", "-z", "--full-tree", string(id))
	listing := splitOutput(out, "\x00")
	entries := make(map[string]Entry, len(listing))
	for _, record := range listing {
		description, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(description)
		if len(fields) != 3 {
			return nil, fmt.Errorf("git described a file as %q", record)
		}
		entries[name] = Entry{Mode: fields[0], ID: OID(fields[2])}
	}
	return entries, err
}

// ReadBlobs hands each blob to take, in order and unconverted.
func (c Checkout) ReadBlobs(ctx context.Context, ids []OID, take func(i int, size int64, content io.Reader) error) error {
	if len(ids) == 0 {
		return nil
	}
	g, done, err := c.openStore(ctx)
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

func oidLines(prefix string, ids []OID) string {
	var lines strings.Builder
	for _, id := range ids {
		lines.WriteString(prefix + string(id) + "\n")
	}
	return lines.String()
}
