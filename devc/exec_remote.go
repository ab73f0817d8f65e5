package devc

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"fr/runner"
)

// This file runs commands in a container that no engine of this machine has.

// Starter starts processes in a container.
type Starter interface {
	// Run returns the exit code, as a shell reports it. It gives up on the process when ctx ends.
	Run(ctx context.Context, p Process) (int, error)
}

// Process is a program to run in a session of its own, with the container's variables and Env.
type Process struct {
	Args, Env []string
	// User is "" for the container's own.
	User string
	// Stdin may be nil.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal is nil for a process without one. Otherwise it has the first size already, and then gives each new one.
	Terminal <-chan Size
	// IfOrphaned is a command to run, with the process's id as a last argument, if fr is gone before the process has ended.
	IfOrphaned []string
}

// Size is that of a terminal.
type Size struct{ Columns, Rows int }

// captureRemote runs a short command, and fails as runner.Capture does.
func (l Login) captureRemote(ctx context.Context, timeout time.Duration, p Process) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, runner.ErrTimeout)
	defer cancel()
	const most = 16 << 20
	stdout, stderr := bounded{left: most}, bounded{left: most}
	p.User, p.Stdout, p.Stderr = l.User, &stdout, &stderr
	code, err := l.Remote.Run(ctx, p)
	if err == nil && code != 0 {
		err = &runner.Failure{Command: runner.Command{Name: "sh", Args: []string{"..."}}, ExitCode: code, Output: stderr.String()}
	}
	return stdout.String(), err
}

// bounded is a buffer that refuses to grow without end.
type bounded struct {
	strings.Builder
	left int
}

func (b *bounded) Write(data []byte) (int, error) {
	if b.left -= len(data); b.left < 0 {
		return 0, io.ErrShortBuffer
	}
	return b.Builder.Write(data)
}

// process returns the launcher for a Starter, which keeps variables off all command lines by itself.
func (e Exec) process(token string, streams *streams) Process {
	l := e.launcher(token, streams)
	p := Process{Args: l.args, Env: slices.Concat(l.public, l.carriers), User: e.User}
	if e.Line != nil {
		p.IfOrphaned = []string{"/bin/sh", "-c", signalScript, "fr", "KILL"}
	}
	if streams.stdin != nil {
		p.Stdin = streams.stdin
	}
	return p
}

// runRemote is the part of Run that differs with a Starter.
func (e Exec) runRemote(ctx context.Context, streams *streams, relay *signalRelay) (runner.Exit, error) {
	p := e.process(relay.token, streams)
	p.Stdout, p.Stderr = e.Stdout, relay.watch
	if streams.terminal {
		if _, err := term.MakeRaw(int(e.Stdin.Fd())); err != nil {
			return runner.Exit{}, err
		}
		var stop func()
		p.Terminal, stop = watchSize(e.Stdout)
		defer stop()
		p.Env = slices.Insert(p.Env, 0, "TERM=xterm") // as Docker has it
	}
	signals := make(chan os.Signal, 8)
	for _, sig := range relayedSignals() {
		signal.Notify(signals, sig)
	}
	defer signal.Stop(signals)
	if err := context.Cause(ctx); err != nil {
		return runner.Exit{}, err
	}
	uncancelled := context.WithoutCancel(ctx)
	running, giveUp := context.WithCancel(uncancelled)
	defer giveUp()
	client := remoteClient{make(chan struct{}), giveUp}
	var code int
	var err error
	go func() {
		defer close(client.ended)
		code, err = e.Remote.Run(running, p)
	}()
	const grace = 2 * time.Second
	var contextEnded <-chan struct{}
	var graceEnded <-chan time.Time
	if e.Supervised {
		contextEnded = ctx.Done()
	}
	for {
		select {
		case sig := <-signals:
			relay.forward(uncancelled, sig.(syscall.Signal), client)
		case <-contextEnded:
			contextEnded, graceEnded = nil, time.After(grace)
			relay.forward(uncancelled, syscall.SIGTERM, client)
		case <-graceEnded:
			relay.forward(uncancelled, syscall.SIGKILL, client)
		case <-client.ended:
			if errors.Is(err, syscall.EPIPE) { // an engine's client would have died of that
				return runner.Exit{Code: 128 + int(syscall.SIGPIPE), Signal: syscall.SIGPIPE}, nil
			} else if _, unwritable := errors.AsType[*fs.PathError](err); unwritable { // or it would go on unseen
				relay.deliver(uncancelled, syscall.SIGPIPE, client.ended)
			}
			return runner.Exit{Code: code}, err
		}
	}
}

// remoteClient stands for the engine's client.
type remoteClient struct {
	ended  chan struct{}
	giveUp func()
}

func (c remoteClient) Ended() <-chan struct{} { return c.ended }

func (c remoteClient) Signal(os.Signal) { c.giveUp() }

func watchSize(terminal *os.File) (_ <-chan Size, stop func()) {
	sizes, resized := make(chan Size, 1), make(chan os.Signal, 1)
	measure := func() Size {
		columns, rows, _ := term.GetSize(int(terminal.Fd())) // zero means unknown to the command too
		return Size{columns, rows}
	}
	signal.Notify(resized, syscall.SIGWINCH)
	sizes <- measure()
	go func() {
		defer close(sizes)
		for range resized {
			sizes <- measure()
		}
	}()
	return sizes, func() { signal.Stop(resized); close(resized) }
}
