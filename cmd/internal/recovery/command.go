package recovery

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"fr/cmd/internal/refusal"
	"fr/gitops"
	"fr/runner"
)

// launcher runs the user's command to its end, and returns its exit code.
type launcher func(context.Context) (int, error)

func (r *recovery) prepareCommand(ctx context.Context, request Request) (launcher, error) {
	subfolder, err := r.subfolder(request.Dir)
	if err != nil {
		return nil, err
	}
	env := []string{"FR_RECOVERY_ID=" + r.ID, "FR_SOURCE_ROOT=" + r.Source}
	if r.Profile != "" {
		return r.prepareInContainer(ctx, request, subfolder, env)
	}
	dir := filepath.Join(r.Worktree, subfolder)
	command := runner.Command{
		Name: request.Command[0], Args: request.Command[1:], Dir: dir, Env: gitops.Environ().With(append(env, "PWD="+dir)...),
		Stdin: request.Stdin, Prompts: true,
	}
	if strings.Contains(command.Name, "/") && !filepath.IsAbs(command.Name) {
		command.Name = dir + "/" + command.Name
	}
	if _, err := runner.Find(command.Name); err != nil {
		return nil, refusal.New(refusal.ToolMissing, "the command %s was not found, or is not executable", request.Command[0]).
			Then("check its name; a program among the ignored files is not in the snapshot, and needs its full path")
	}
	return func(ctx context.Context) (int, error) { return attend(ctx, command, request) }, nil
}

// attend runs a command in fr's process group, so that it has the terminal and
// job control, and passes on the signals that were sent to fr alone.
func attend(ctx context.Context, command runner.Command, request Request) (int, error) {
	signals := make(chan os.Signal, 8)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2} {
		if !signal.Ignored(sig) { // as under nohup, which the command is to inherit
			signal.Notify(signals, sig)
		}
	}
	defer signal.Stop(signals)
	if err := context.Cause(ctx); err != nil {
		return 0, err
	}
	process, err := runner.Attach(ctx, command, request.Stdout, request.Stderr)
	if errors.Is(err, syscall.ENOEXEC) { // a script without a #! line
		script, _ := runner.Find(command.Name)
		command.Name, command.Args = "/bin/sh", append([]string{script}, command.Args...)
		process, err = runner.Attach(ctx, command, request.Stdout, request.Stderr)
	}
	if err != nil {
		return 0, err
	}
	var exit runner.Exit
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		exit, err = process.Wait()
	}()
	for {
		select {
		case <-ended:
			return exit.Code, err
		case sig := <-signals:
			// A key press has reached the command already, and many take a second one as "quit at once".
			if typed := sig == syscall.SIGINT || sig == syscall.SIGQUIT; !typed || !inForeground() {
				process.Signal(sig)
			}
		}
	}
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}
