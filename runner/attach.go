package runner

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Exit is how a process ended.
type Exit struct {
	// Code is the status as a shell reports it: 128 plus the signal, if any.
	Code int
	// Signal is the signal that killed it, or zero.
	Signal syscall.Signal
}

// Process is a running command whose end is the caller's to manage.
type Process struct {
	cmd *exec.Cmd
	// ended is closed once Foreground.Run has seen the process end.
	ended chan struct{}
}

// Attach starts a command on the given streams. A stream that is an *os.File
// is handed over as it is, so its data never passes through fr. Unless
// c.Prompts is set, signals sent to fr's process group don't reach the command.
func Attach(ctx context.Context, c Command, stdout, stderr io.Writer) (*Process, error) {
	if _, err := Find(c.Name); err != nil {
		return nil, err
	}
	traceStart(ctx, c)
	cmd := exec.Command(c.Name, c.Args...)
	cmd.Dir, cmd.Env = c.Dir, c.Env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, stdout, stderr
	cmd.SysProcAttr = endsWithParent(&syscall.SysProcAttr{Setsid: !c.Prompts})
	if err := cmd.Start(); err != nil {
		return nil, &Failure{Command: c, ExitCode: -1, Cause: err}
	}
	return &Process{cmd: cmd, ended: make(chan struct{})}, nil
}

// Detach starts a command that outlives fr, holding none of its streams.
func Detach(ctx context.Context, c Command) error {
	c.Stdin = nil
	return detach(ctx, c, nil)
}

// DetachWithReply is like Detach, but the command reads c.Stdin, and its stdout is the returned pipe.
func DetachWithReply(ctx context.Context, c Command) (io.ReadCloser, error) {
	reply, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	if err := detach(ctx, c, stdout); err != nil {
		return nil, errors.Join(err, reply.Close())
	}
	return reply, nil
}

func detach(ctx context.Context, c Command, stdout io.Writer) error {
	traceStart(ctx, c)
	cmd := exec.Command(c.Name, c.Args...)
	cmd.Stdin, cmd.Stdout = c.Stdin, stdout
	cmd.Dir, cmd.Env, cmd.SysProcAttr = c.Dir, c.Env, &syscall.SysProcAttr{Setsid: true}
	closeInheritedOnExec()
	if err := cmd.Start(); err != nil {
		return &Failure{Command: c, ExitCode: -1, Cause: err}
	}
	return cmd.Process.Release()
}

// closeInheritedOnExec keeps children from inheriting the extra descriptors that fr's
// caller left open. The caller may be waiting for them to close.
func closeInheritedOnExec() {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}

// Signal sends a signal, unless the process has already ended.
func (p *Process) Signal(sig os.Signal) { _ = p.cmd.Process.Signal(sig) }

// SignalGroup sends a signal to the process group that a command without Prompts leads.
func (p *Process) SignalGroup(sig syscall.Signal) { _ = syscall.Kill(-p.cmd.Process.Pid, sig) } // it may have just ended

// id has no start time if the process has ended already.
func (p *Process) id() ProcessID {
	process, _ := readProcess(p.cmd.Process.Pid)
	return ProcessID{PID: p.cmd.Process.Pid, Start: process.Start}
}

// Wait waits for the process and for the end of its output.
func (p *Process) Wait() (Exit, error) {
	var exited *exec.ExitError
	if err := p.cmd.Wait(); err != nil && !errors.As(err, &exited) {
		return Exit{}, err
	}
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return Exit{Code: 128 + int(status.Signal()), Signal: status.Signal()}, nil
	}
	return Exit{Code: p.cmd.ProcessState.ExitCode()}, nil
}
