package devc

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"fr/runner"
)

// ErrNotRunning means that Docker turned a command down, before any of it ran,
// because the container is stopped, paused or gone.
var ErrNotRunning = errors.New("the container is not running")

// notRunningSigns are the engine's words for that.
var notRunningSigns = []string{"is not running", "is paused", "is restarting", "No such container", "on running containers"}

// Exec runs a command in a container as if it ran here, in one `docker exec`.
type Exec struct {
	Login
	Dir  string
	Args []string
	// Env is NAME=value entries that may show in a process listing. Private is
	// those that may not; they win over Env. Unset is names to remove.
	Env, Private, Unset   []string
	Stdin, Stdout, Stderr *os.File
	// Supervised has the command and its children end when the context does.
	Supervised bool
}

// Run returns the command's exit code. While it runs, the signals that would
// end fr go to the command and its children instead.
func (e Exec) Run(ctx context.Context) (int, error) {
	// If fr died of a closed stderr, the command would keep running.
	closedPipe := make(chan os.Signal, 1)
	signal.Notify(closedPipe, syscall.SIGPIPE)
	defer signal.Stop(closedPipe)

	streams, err := arrange(e.Stdin, e.Stdout, e.Stderr)
	if err != nil {
		return 0, err
	}
	defer streams.close()
	token := "fr-exec-" + rand.Text()
	watch := newStartWatch(token, e.Stderr)
	finished := make(chan struct{})
	go streams.relay(watch.started, finished)

	command, uncancelled := e.command(token, streams), context.WithoutCancel(ctx)
	relay := signalRelay{login: e.Login, token: token, watch: watch, terminal: streams.terminal}
	exit, err := runner.Foreground{
		Command: command, Stdout: e.Stdout, Stderr: watch, EndsWithContext: e.Supervised,
		Signals: append(runner.NotIgnored(syscall.SIGHUP), syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT),
		Relay:   func(sig syscall.Signal, client *runner.Process) { relay.pass(uncancelled, sig, client) },
	}.Run(ctx)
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
		// The client is gone, as when a reader closes the pipe, and Docker would
		// leave the command running.
		relay.deliver(uncancelled, orphanSignal(exit.Signal), finished)
	case errors.Is(err, syscall.EPIPE):
	case err != nil:
		return 0, err
	}
	return outcome(command, exit, watch, streams.terminal)
}

// Capture runs a short command without input, and returns its stdout.
func (e Exec) Capture(ctx context.Context) (string, error) {
	command := e.command("fr-exec", &streams{})
	command.Timeout = scriptTimeout
	out, err := runner.Capture(ctx, command)
	if failure, ok := errors.AsType[*runner.Failure](err); ok {
		failure.Command.Args = []string{"exec", "..."}
	}
	return string(out.Stdout), err
}

func orphanSignal(clientDiedOf syscall.Signal) syscall.Signal {
	if clientDiedOf == syscall.SIGPIPE {
		return syscall.SIGPIPE
	}
	return syscall.SIGHUP
}

// outcome tells the command's exit code from a failure of Docker's. Whatever
// is on stderr before the command announces itself is Docker's own, and with a
// terminal all of it is.
func outcome(command runner.Command, exit runner.Exit, watch *startWatch, terminal bool) (int, error) {
	if watch.hasStarted() || exit.Signal != 0 {
		return exit.Code, nil
	}
	complaint := string(watch.early)
	if exit.Code == 1 && slices.ContainsFunc(notRunningSigns, func(sign string) bool { return strings.Contains(complaint, sign) }) {
		return 0, ErrNotRunning
	}
	if terminal && (exit.Code != 1 || complaint == "") {
		watch.flush()
		return exit.Code, nil
	}
	// The launcher and the variables would only bury the cause.
	command.Args = []string{"exec", "..."}
	return 0, &runner.Failure{Command: command, ExitCode: exit.Code, Output: complaint}
}
