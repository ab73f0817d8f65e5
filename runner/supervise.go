package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	gocmd "github.com/go-cmd/cmd"
)

const (
	// stopGrace is how long a process has between SIGTERM and SIGKILL.
	stopGrace = 3 * time.Second
	// pipeGrace bounds the wait for output after a process has exited, since a
	// daemon that it started, such as an ssh master, may hold the pipes open forever.
	pipeGrace = 2 * time.Second
)

// Output is what a command printed, byte for byte.
type Output struct{ Stdout, Stderr []byte }

// Capture runs a command to its end. A *Failure carries its stderr, or its
// stdout when stderr is empty. The output is returned in either case.
func Capture(ctx context.Context, c Command) (Output, error) {
	var stdout, stderr bytes.Buffer
	err := Stream(ctx, c, &stdout, &stderr)
	var failure *Failure
	if errors.As(err, &failure) {
		failure.Output = stderr.String()
		if failure.Output == "" {
			failure.Output = stdout.String()
		}
	}
	return Output{Stdout: stdout.Bytes(), Stderr: stderr.Bytes()}, err
}

// Stream runs a command to its end, passing on its output as it comes. When
// ctx ends, so do the command and its children.
func Stream(ctx context.Context, c Command, stdout, stderr io.Writer) error {
	if _, err := Find(c.Name); err != nil {
		return err
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("%w (%s)", ErrTimeout, c.Timeout))
		defer cancel()
	}
	if ctx.Err() != nil {
		return &Failure{Command: c, ExitCode: -1, Cause: context.Cause(ctx)}
	}
	traceStart(ctx, c)
	attributes := &syscall.SysProcAttr{Setsid: !c.Prompts}
	var locks []*os.File
	if c.Finishes {
		var cancel func()
		ctx, cancel = withGrace(ctx)
		defer cancel()
		locks = copyLocks()
		for _, lock := range locks {
			defer lock.Close()
		}
	} else {
		attributes = endsWithParent(attributes)
	}

	// go-cmd's own buffers drop long lines and alter line ends.
	var process *exec.Cmd
	child := gocmd.NewCmdOptions(gocmd.Options{BeforeExec: []func(*exec.Cmd){func(cmd *exec.Cmd) {
		process = cmd
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, stderr, pipeGrace
		cmd.SysProcAttr, cmd.ExtraFiles = attributes, locks
	}}}, c.Name, c.Args...)
	child.Dir, child.Env = c.Dir, c.Env

	var status gocmd.Status
	select {
	case status = <-child.StartWithStdin(c.Stdin):
	case <-ctx.Done():
		stop(child, c.Prompts)
		return &Failure{Command: c, ExitCode: -1, Cause: context.Cause(ctx)}
	}
	switch {
	case errors.Is(status.Error, exec.ErrWaitDelay) && process.ProcessState.Success():
		return nil
	case status.Error != nil:
		failure := &Failure{Command: c, ExitCode: -1, Cause: status.Error}
		if process != nil && process.ProcessState != nil {
			if ended, ok := process.ProcessState.Sys().(syscall.WaitStatus); ok && ended.Signaled() {
				failure.Signaled, failure.signal = true, ended.Signal()
			}
		}
		return failure
	case status.Exit != 0:
		return &Failure{Command: c, ExitCode: status.Exit}
	}
	return nil
}

// stop ends a child and waits for it. If the child leads a process group of its
// own, the whole group is signalled. If it shares fr's group, only the child is.
func stop(child *gocmd.Cmd, sharesGroup bool) {
	signal := func(sig syscall.Signal) {
		pid := child.Status().PID
		if !sharesGroup {
			pid = -pid
		}
		if pid != 0 {
			_ = syscall.Kill(pid, sig) // it may have just exited
		}
	}
	_ = child.Stop() // this also keeps a child that has not started yet from starting
	if sharesGroup {
		signal(syscall.SIGTERM)
	}
	select {
	case <-child.Done():
		if !sharesGroup {
			signal(syscall.SIGKILL) // for children that outlived it
		}
	case <-time.After(stopGrace):
		signal(syscall.SIGKILL)
		<-child.Done()
	}
}
