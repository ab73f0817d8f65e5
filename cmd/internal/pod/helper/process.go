package helper

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"fr/cmd/internal/pod/link"
	"fr/devc"
)

// linger is how long the output may stay open after a command has ended, as in Docker.
const linger = 2 * time.Second

// run starts a process, and relays its streams. If fr goes, the output is dropped, so that the process can go on.
func run(wire *link.Wire, disconnected <-chan struct{}) {
	var start link.Start
	if wire.Listen(&start) != nil || len(start.Args) == 0 {
		return
	}
	var sending sync.Mutex
	tell := func(output link.Output) {
		sending.Lock()
		defer sending.Unlock()
		_ = wire.Tell(output)
	}
	p, err := begin(start)
	if err != nil {
		tell(link.Output{Problem: err.Error()})
		return
	}
	ended := make(chan struct{})
	go p.relayInput(wire)
	var watching, relaying sync.WaitGroup
	watching.Go(func() {
		select {
		case <-ended:
		case <-disconnected:
			p.orphan(start)
		}
	})
	relaying.Go(func() { drain(p.stdout, ended, func(data []byte) { tell(link.Output{Stdout: data}) }) })
	if p.stderr != nil {
		relaying.Go(func() { drain(p.stderr, ended, func(data []byte) { tell(link.Output{Stderr: data}) }) })
	}
	_ = p.Wait() // its state says the same
	close(ended)
	relaying.Wait()
	status := p.ProcessState.Sys().(syscall.WaitStatus)
	code := status.ExitStatus()
	if status.Signaled() {
		code = 128 + int(status.Signal())
	}
	tell(link.Output{Ended: true, Code: code})
	watching.Wait()
}

// process is a command that has started, with the helper's ends of its streams. With a terminal, stdin and stdout are the same file, and
// stderr is nil.
type process struct {
	*exec.Cmd
	stdin, stdout, stderr *os.File
}

func begin(start link.Start) (p process, err error) {
	who, err := findAccount(start.User)
	if err != nil {
		return p, err
	}
	p.Cmd = exec.Command(start.Args[0], start.Args[1:]...)
	p.Dir, p.Env, p.SysProcAttr = "/", os.Environ(), &syscall.SysProcAttr{Setsid: true, Setctty: start.HasTerminal}
	if who.isOther {
		p.Env, p.SysProcAttr.Credential = append(p.Env, "HOME="+who.home), &who.Credential
	}
	p.Env = append(p.Env, start.Env...)
	var theirs [3]*os.File
	if start.HasTerminal {
		p.stdout, theirs[0], err = openTerminal(start.Size)
		p.stdin, theirs[1], theirs[2] = p.stdout, theirs[0], theirs[0]
	} else {
		var failures [3]error
		if start.HasInput {
			theirs[0], p.stdin, failures[0] = os.Pipe()
		} else {
			theirs[0], failures[0] = os.Open(os.DevNull)
		}
		p.stdout, theirs[1], failures[1] = os.Pipe()
		p.stderr, theirs[2], failures[2] = os.Pipe()
		err = errors.Join(failures[:]...)
	}
	for i, file := range theirs {
		defer file.Close()
		if err == nil && who.isOther && (i > 0 || start.HasInput) { // or it could not open /dev/stdout
			_ = file.Chown(int(who.Uid), int(who.Gid))
		}
	}
	if err != nil {
		return p, err
	}
	p.Stdin, p.Stdout, p.Stderr = theirs[0], theirs[1], theirs[2]
	return p, p.Start()
}

// openTerminal returns the two ends of a new terminal. A read of the first can have a deadline.
func openTerminal(size devc.Size) (ours, theirs *os.File, _ error) {
	master, theirs, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer master.Close()
	resize(master, size)
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Dup(int(master.Fd()))
	if err == nil {
		syscall.CloseOnExec(fd)
		err = syscall.SetNonblock(fd, true)
	}
	return os.NewFile(uintptr(fd), "terminal"), theirs, err
}

func resize(terminal *os.File, size devc.Size) {
	if raw, err := terminal.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Columns), Row: uint16(size.Rows)})
		})
	}
}

func (p process) relayInput(wire *link.Wire) {
	for {
		var input link.Input
		lost := wire.Listen(&input) != nil
		switch hasTerminal := p.stderr == nil; {
		case (lost || input.End) && !hasTerminal:
			_ = p.stdin.Close()
		case input.Size != devc.Size{}:
			resize(p.stdout, input.Size)
		default:
			_, _ = p.stdin.Write(input.Data) // the process need not read it
		}
		if lost {
			return
		}
	}
}

func (p process) orphan(start link.Start) {
	if len(start.IfOrphaned) > 0 {
		_ = exec.Command(start.IfOrphaned[0], append(start.IfOrphaned[1:], strconv.Itoa(p.Process.Pid))...).Run()
	} else if start.HasTerminal {
		_ = p.stdout.Close() // which hangs up
	}
}

// drain passes on a stream until it closes. Once the process has ended, it waits for at most linger in all; the time that fr takes to
// accept what the process itself wrote does not count.
func drain(stream *os.File, ended <-chan struct{}, pass func([]byte)) {
	defer stream.Close()
	const mostBuffered = 1 << 20
	go func() {
		<-ended
		_ = stream.SetReadDeadline(time.Now().Add(linger))
	}()
	relay := link.WriterFunc(func(data []byte) error { pass(data); return nil })
	if _, err := io.Copy(relay, stream); errors.Is(err, os.ErrDeadlineExceeded) {
		_ = stream.SetReadDeadline(time.Now().Add(linger / 100))
		rest, _ := io.ReadAll(io.LimitReader(stream, mostBuffered))
		if len(rest) > 0 {
			pass(rest)
		}
	}
}
