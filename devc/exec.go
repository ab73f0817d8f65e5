package devc

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"fr/runner"
)

// ErrNotRunning means that Docker rejected a command, before any of it ran, because the container is stopped, paused or
// gone.
var ErrNotRunning = errors.New("the container is not running")

// notRunningMessages are the parts of the engine's error messages that mean ErrNotRunning.
var notRunningMessages = []string{
	"is not running", "is paused", "is restarting", "no such container", "on running containers",
	"received 409", // one of those, between the client's two calls
}

// SaysNotRunning reports whether a message of the engine's means ErrNotRunning.
func SaysNotRunning(message string) bool {
	return slices.ContainsFunc(notRunningMessages, func(part string) bool { return strings.Contains(strings.ToLower(message), part) })
}

// Exec runs a command in a container with one `docker exec`. Streams, signals and the exit code behave as they would
// for a local command.
type Exec struct {
	Login
	Dir string
	// FromOwnDir makes Dir relative to the container's own working folder.
	FromOwnDir bool
	Args       []string
	// Env holds NAME=value entries that may appear in a process listing. Private holds entries that must not, and
	// overrides Env. Unset names variables to remove.
	Env, Private, Unset   []string
	Stdin, Stdout, Stderr *os.File
	// Supervised ends the command and its children when the context ends.
	Supervised bool
	// Token names the command for Login.IsRunning. If it is "", a random one is used.
	Token string
	// Started, unless it is nil, is called with the id of the command's process in the container. With a terminal it is not called.
	Started func(pid string)
	// WithStartTime gives Started that id as PID:START, which no later process has.
	WithStartTime bool
	// Line, unless it is nil, makes the only argument a command line.
	Line *Line
	// Timeout limits Capture. The default suits a short script.
	Timeout time.Duration
}

// Run returns the command's exit code. While it runs, the signals that would
// end fr go to the command and its children instead.
func (e Exec) Run(ctx context.Context) (int, error) {
	// Catch SIGPIPE: if fr died of a closed stderr, the command would keep running in the container.
	closedPipe := make(chan os.Signal, 1)
	signal.Notify(closedPipe, syscall.SIGPIPE)
	defer signal.Stop(closedPipe)

	streams, err := newStreams(e.Stdin, e.Stdout, e.Stderr)
	if err != nil {
		return 0, err
	}
	defer streams.close()
	token := tokenPrefix + cmp.Or(e.Token, rand.Text())
	watch := newStartWatch(token, e.Stderr)
	watch.onStart = e.Started
	var exit runner.Exit
	if e.Line != nil {
		finish, err := e.watchLine(ctx, token, watch)
		if err != nil {
			return 0, err
		}
		defer func() { finish(ctx.Err() != nil || exit.Code > 128) }()
	}
	finished := make(chan struct{})
	go streams.relayInput(watch.started, finished)

	var command runner.Command
	uncancelled := context.WithoutCancel(ctx)
	relay := signalRelay{login: e.Login, token: token, watch: watch, terminal: streams.terminal}
	if e.Remote != nil {
		exit, err = e.runRemote(ctx, streams, &relay)
	} else {
		command = e.command(token, streams)
		if streams.terminal {
			watch.leaveGate = e.Gate.enterBriefly(ctx)
		} else {
			watch.leaveGate = e.Gate.enter(ctx)
		}
		exit, err = runner.Foreground{
			Command: command, Stdout: e.Stdout, Stderr: watch, EndsWithContext: e.Supervised, Signals: relayedSignals(),
			Relay: func(sig syscall.Signal, client *runner.Process) { relay.forward(uncancelled, sig, client) },
		}.Run(ctx)
		watch.leaveGate()
	}
	close(finished)

	switch {
	case e.Supervised && ctx.Err() != nil:
		if relay.delivered {
			relay.deliver(uncancelled, syscall.SIGKILL, finished) // for children that outlived the command
		}
		return 0, context.Cause(ctx)
	case relay.last != 0 && !relay.delivered:
		return 128 + int(relay.last), nil
	case exit.Signal != 0 && relay.last == 0:
		// The client was killed, for example because a reader closed the pipe. Docker would leave the command running.
		relay.deliver(uncancelled, orphanSignal(exit.Signal), finished)
	case errors.Is(err, syscall.EPIPE):
	case err != nil:
		return 0, err
	}
	return e.exitCodeOf(command, exit, watch, streams.terminal)
}

func relayedSignals() []syscall.Signal {
	return append(runner.NotIgnored(syscall.SIGHUP), syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
}

// Capture runs a short command without input, and returns its stdout.
func (e Exec) Capture(ctx context.Context) (string, error) {
	if e.Remote != nil {
		return e.captureRemote(ctx, cmp.Or(e.Timeout, scriptTimeout), e.process("fr-exec", &streams{}))
	}
	command := e.command("fr-exec", &streams{})
	command.Timeout = cmp.Or(e.Timeout, scriptTimeout)
	defer e.Gate.enterBriefly(ctx)()
	out, err := runner.Capture(ctx, command)
	if failure, ok := errors.AsType[*runner.Failure](err); ok {
		failure.Command.Args = []string{"exec", "..."}
	}
	return string(out.Stdout), err
}

// orphanSignal returns the signal for a command whose client was killed by a signal.
func orphanSignal(clientDiedOf syscall.Signal) syscall.Signal {
	if clientDiedOf == syscall.SIGPIPE {
		return syscall.SIGPIPE
	}
	return syscall.SIGHUP
}

// exitCodeOf distinguishes the command's exit code from a failure of Docker. Anything on stderr before the launcher's
// start line comes from Docker. With a terminal there is no start line, and all of stderr comes from Docker.
func (e Exec) exitCodeOf(command runner.Command, exit runner.Exit, watch *startWatch, terminal bool) (int, error) {
	if watch.hasStarted() || exit.Signal != 0 {
		return exit.Code, nil
	} else if e.Remote != nil { // it reports its own failures apart
		watch.flush()
		return exit.Code, nil
	}
	stderr := string(watch.buffered)
	mayBeEngines := exit.Code == 1
	if e.Engine.IsPodman() {
		mayBeEngines = exit.Code == 125 || exit.Code == 255
	}
	if mayBeEngines && SaysNotRunning(stderr) {
		return 0, ErrNotRunning
	}
	if terminal && (!mayBeEngines || stderr == "") {
		watch.flush()
		return exit.Code, nil
	}
	// The launcher script and the variables would make the error hard to read.
	command.Args = []string{"exec", "..."}
	return 0, &runner.Failure{Command: command, ExitCode: exit.Code, Output: stderr}
}
