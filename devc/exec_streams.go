package devc

import (
	"bytes"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// streams is how the caller's three streams map onto those of `docker exec`.
type streams struct {
	// terminal gives the command a terminal, which joins its stdout and stderr.
	terminal bool
	// merged means that stdout and stderr are the same file.
	merged bool
	// stdin is nil when the command gets no input.
	stdin *os.File

	// If stdin is a terminal but the command gets none, docker runs outside fr's session, so that ctrl-c does not kill
	// it. fr then copies keyboard to the pipe toDocker, which keeps job control working.
	keyboard, toDocker *os.File
	// restore resets the terminal's mode.
	restore func()
}

func newStreams(stdin, stdout, stderr *os.File) (*streams, error) {
	s := &streams{stdin: stdin, merged: sameFile(stdout, stderr), restore: func() {}}
	switch {
	case isNull(stdin):
		s.stdin = nil // the command still reads /dev/null, and Docker sets up one stream less
	case !isTerminal(stdin):
	case inBackground(stdin):
		s.stdin = nil // docker reads at once, which would suspend a background job that needs no input
	case isTerminal(stdout) && isTerminal(stderr):
		s.terminal = true
		// Docker restores the terminal itself, unless it is killed.
		if saved, err := term.GetState(int(stdin.Fd())); err == nil {
			s.restore = func() { _ = term.Restore(int(stdin.Fd()), saved) }
		}
	default:
		var err error
		s.keyboard = stdin
		s.stdin, s.toDocker, err = os.Pipe()
		return s, err
	}
	return s, nil
}

// flags returns the flags of `docker exec` for these streams.
func (s *streams) flags() (flags []string) {
	if s.stdin != nil {
		flags = append(flags, "--interactive")
	}
	if s.terminal {
		// Docker would swallow ctrl-p, waiting for the rest of its detach keys.
		flags = append(flags, "--tty", "--detach-keys", "ctrl-@,ctrl-^,ctrl-_,ctrl-]")
	}
	return flags
}

// relayInput copies keyboard input to docker once the command has started.
func (s *streams) relayInput(started, finished <-chan struct{}) {
	if s.keyboard == nil {
		return
	}
	select {
	case <-started:
		_, _ = io.Copy(s.toDocker, s.keyboard)
		_ = s.toDocker.Close()
	case <-finished:
	}
}

func (s *streams) close() {
	s.restore()
	if s.keyboard != nil {
		_, _ = s.stdin.Close(), s.toDocker.Close()
	}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func isNull(file *os.File) bool {
	info, err := file.Stat()
	null, nullErr := os.Stat(os.DevNull)
	return err == nil && nullErr == nil && os.SameFile(info, null)
}

func inBackground(terminal *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground != unix.Getpgrp()
}

func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// startWatch is the writer for docker's stderr. It buffers everything until it sees the start line, in which the
// launcher prints the token and its process id. It then passes on everything except that line.
type startWatch struct {
	token    []byte
	out      io.Writer
	buffered []byte
	// pid is set before started closes.
	pid     string
	started chan struct{}
	// onStart may be nil.
	onStart   func(pid string)
	leaveGate func()
}

func newStartWatch(token string, out io.Writer) *startWatch {
	return &startWatch{token: []byte(token + " "), out: out, started: make(chan struct{}), leaveGate: func() {}}
}

func (w *startWatch) hasStarted() bool {
	select {
	case <-w.started:
		return true
	default:
		return false
	}
}

func (w *startWatch) Write(data []byte) (int, error) {
	if w.hasStarted() {
		return w.out.Write(data)
	}
	w.buffered = append(w.buffered, data...)
	before, rest, _ := bytes.Cut(w.buffered, w.token)
	if id, after, complete := bytes.Cut(rest, []byte("\n")); complete {
		w.pid, _, _ = strings.Cut(string(id), ":")
		w.buffered = bytes.Join([][]byte{before, after}, nil)
		close(w.started)
		w.leaveGate()
		if w.onStart != nil {
			w.onStart(string(id))
		}
		w.flush()
	}
	return len(data), nil
}

func (w *startWatch) flush() {
	if len(w.buffered) > 0 {
		_, _ = w.out.Write(w.buffered) // a closed stderr fails the next write as well
	}
	w.buffered = nil
}
