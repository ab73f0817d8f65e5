package gitops

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
)

// BlobReader reads blobs on demand from one git process. Close it after use.
type BlobReader struct {
	requests *os.File
	answers  *io.PipeReader
	buffered *bufio.Reader
}

// OpenBlobs starts a BlobReader.
func (h *History) OpenBlobs(ctx context.Context) (*BlobReader, error) {
	input, requests, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("create a pipe to git: %w", err)
	}
	answers, output := io.Pipe()
	go func() {
		defer input.Close()
		output.CloseWithError(h.git.stream(ctx, input, output, "cat-file", "--batch"))
	}()
	return &BlobReader{requests: requests, answers: answers, buffered: bufio.NewReaderSize(answers, 64<<10)}, nil
}

// Text returns a blob's content. isText is false if the blob holds a NUL, or is longer than limit.
func (b *BlobReader) Text(id OID, limit int64) (text string, isText bool, err error) {
	_, _ = fmt.Fprintln(b.requests, id) // if git has ended, the read says why
	header, err := b.buffered.ReadString('\n')
	if err != nil {
		return "", false, fmt.Errorf("read blob %s: %w", id, err)
	}
	var size int64
	if _, err := fmt.Sscanf(header, string(id)+" blob %d\n", &size); err != nil {
		return "", false, fmt.Errorf("git has no blob %s: it answered %q", id, header)
	}
	if size > limit {
		_, err = io.CopyN(io.Discard, b.buffered, size+1)
		return "", false, err
	}
	var content strings.Builder
	content.Grow(int(size) + 1)
	if _, err := io.CopyN(&content, b.buffered, size+1); err != nil {
		return "", false, fmt.Errorf("read blob %s: %w", id, err)
	}
	text = content.String()[:size]
	return text, !strings.Contains(text, "\x00"), nil
}

// Close ends the git process, and waits for it.
func (b *BlobReader) Close() {
	_ = b.requests.Close()
	_, _ = io.Copy(io.Discard, b.answers)
}
