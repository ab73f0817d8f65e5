package runner

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
)

// ErrTimeout is the cause of a Failure whose command outlived its Timeout.
var ErrTimeout = errors.New("no answer in time")

// NotFoundError reports a program that is not installed.
type NotFoundError struct{ Name string }

func (e *NotFoundError) Error() string { return e.Name + " was not found on PATH" }

// Failure reports a command that did not exit with 0.
type Failure struct {
	Command Command
	// ExitCode is -1 when Cause is set.
	ExitCode int
	// Cause is why the command could not start or finish, if that is what happened.
	Cause error
	// Signaled means that a signal which fr did not send ended it.
	Signaled bool
	// Output is what the command printed about the failure, if that was captured.
	Output string

	signal syscall.Signal
}

// Summary is the error without the command's output.
func (f *Failure) Summary() string {
	if f.Cause != nil {
		return fmt.Sprintf("%s: %v", f.Command, f.Cause)
	}
	return fmt.Sprintf("%s: exit status %d", f.Command, f.ExitCode)
}

func (f *Failure) Error() string {
	return strings.TrimRight(f.Summary()+"\n"+f.Output, "\r\n")
}

func (f *Failure) Unwrap() error { return f.Cause }

// LostReader reports whether err is a command's death from writing to a pipe that its reader has closed, as `head` does.
func LostReader(err error) bool {
	failure, ok := errors.AsType[*Failure](err)
	return ok && failure.signal == syscall.SIGPIPE
}

// Exited reports whether err is a command's exit with that code. Tools answer
// "no" with a particular code; any other error is not an answer.
func Exited(err error, code int) bool {
	var failure *Failure
	return errors.As(err, &failure) && failure.Cause == nil && failure.ExitCode == code
}
