package devc

import (
	"context"
	"io"
	"slices"
	"strconv"
	"syscall"

	"fr/runner"
)

// HasShell reports whether the container has the /bin/sh that Exec.Run needs.
func (l Login) HasShell(ctx context.Context) (bool, error) {
	_, err := l.Script(ctx, "true")
	if runner.Exited(err, runner.ExitNotExecutable) || runner.Exited(err, runner.ExitNotFound) {
		return false, nil
	}
	return err == nil, err
}

// RunWithoutShell is Run for a container that has no shell. Dir must be absolute, or "" for the container's own, and only Env is set.
// A signal ends the client and not the command, though Ctrl-C reaches one that has a terminal.
func (e Exec) RunWithoutShell(ctx context.Context) (int, error) {
	streams, err := newStreams(e.Stdin, e.Stdout, e.Stderr)
	if err != nil {
		return 0, err
	}
	defer streams.close()
	started := make(chan struct{})
	close(started)
	go streams.relayInput(started, nil)
	args := append([]string{"exec", "--user", e.User}, streams.flags()...)
	if e.Dir != "" {
		args = append(args, "--workdir", e.Dir)
	}
	for _, entry := range e.Env {
		args = append(args, "--env", entry)
	}
	command := e.Engine.command(0, slices.Concat(args, []string{e.Container}, e.Args)...)
	command.Prompts = streams.terminal
	if streams.stdin != nil {
		command.Stdin = streams.stdin
	}
	defer e.Gate.enterBriefly(ctx)()
	exit, err := runner.Foreground{
		Command: command, Stdout: e.Stdout, Stderr: e.Stderr, EndsWithContext: true,
		Relay: func(sig syscall.Signal, client *runner.Process) { client.Signal(sig) },
	}.Run(ctx)
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	return exit.Code, err
}

// LogOptions selects a part of a log.
type LogOptions struct {
	// Tail is the number of lines to print from the end, or nil for all.
	Tail *int
	// Follow goes on printing until the log's writer ends.
	Follow bool
}

// Logs prints the output of a container's main process.
func (e Engine) Logs(ctx context.Context, id string, options LogOptions, stdout, stderr io.Writer) error {
	args := []string{"logs"}
	if options.Follow {
		args = append(args, "--follow")
	}
	if options.Tail != nil {
		args = append(args, "--tail", strconv.Itoa(*options.Tail))
	}
	return runner.Stream(ctx, e.command(0, append(args, id)...), stdout, stderr)
}
