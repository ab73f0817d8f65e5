package runner

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"
)

// largestPipe is the most that a pipe can hold, unless root has raised the system's limit.
const largestPipe = 1 << 20

// PipeTo returns a file for a command's output, which is copied to out. Call finish once the command has ended. It waits until all that
// the command wrote is copied, but not for a daemon that keeps the pipe open.
func PipeTo(out io.Writer) (file *os.File, finish func() error, err error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, nil, fmt.Errorf("create a pipe for the command's output: %w", err)
	}
	copied := make(chan error, 1)
	go func() {
		defer output.Close()
		_, err := io.Copy(out, output)
		if errors.Is(err, os.ErrDeadlineExceeded) { // out may have been too slow to take all that is there
			err = copyUnread(out, output)
		}
		copied <- err
	}()
	return input, func() error {
		_ = input.Close()
		_ = output.SetReadDeadline(time.Now().Add(pipeGrace)) // this fails if the copy is complete
		return <-copied
	}, nil
}

// copyUnread copies what is in a pipe now, and does not wait for more.
func copyUnread(out io.Writer, pipe *os.File) error {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return err
	}
	unread, size := make([]byte, largestPipe), 0
	if err := raw.Control(func(fd uintptr) { size, _ = syscall.Read(int(fd), unread) }); err != nil || size <= 0 {
		return err
	}
	_, err = out.Write(unread[:size])
	return err
}
