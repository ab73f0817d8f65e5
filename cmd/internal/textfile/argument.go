package textfile

import (
	"context"
	"io"
	"os"
)

// ReadArgument reads a file that was named on the command line, or stdin if path is "-". Unlike Read it accepts a pipe, as from <(...).
// That may never close, so ReadArgument stops waiting when ctx ends.
func ReadArgument(ctx context.Context, path string, stdin io.Reader, limit int) (string, error) {
	var text string
	read := make(chan error, 1)
	go func() {
		var err error
		text, err = readArgument(path, stdin, limit)
		read <- err
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-read:
		return text, err
	}
}

func readArgument(path string, stdin io.Reader, limit int) (string, error) {
	if path == "-" {
		return ReadStream("stdin", stdin, limit)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return ReadStream(path, file, limit)
}
