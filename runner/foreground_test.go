package runner_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"
	"testing"

	"fr/runner"
)

func TestLocateFindsWhatAShellWould(t *testing.T) {
	dir := t.TempDir()
	setUp := shell(`mkdir bin; echo 'exit 7' | tee bin/fr-tool plain >fr-local; chmod +x bin/fr-tool fr-local`)
	setUp.Dir = dir
	if _, err := runner.Capture(t.Context(), setUp); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", "bin:"+os.Getenv("PATH"))
	for name, want := range map[string]int{
		"true": 0, "fr-tool": 7, "./fr-local": 7, "./plain": runner.ExitNotExecutable, "./bin": runner.ExitNotExecutable,
		"fr-local": runner.ExitNotFound, "./absent": runner.ExitNotFound,
	} {
		var exit runner.Exit
		command, err := runner.Command{Name: name, Dir: dir}.Locate()
		if unstarted, ok := errors.AsType[*runner.StartError](err); ok {
			exit.Code, err = unstarted.ExitCode, nil
		} else if err == nil {
			exit, err = runner.Foreground{Command: command}.Run(t.Context())
		}
		if err != nil || exit.Code != want {
			t.Errorf("%s: got %d, %v, want %d", name, exit.Code, err, want)
		}
	}
}

// onOutput calls a function once the command has printed something.
type onOutput func()

func (call onOutput) Write(data []byte) (int, error) {
	call()
	return len(data), nil
}

func TestForegroundPassesSignalsOn(t *testing.T) {
	signalSelf := onOutput(func() { _ = syscall.Kill(os.Getpid(), syscall.SIGUSR1) })
	exit, err := runner.Foreground{Command: shell("echo started; exec sleep 60"), Stdout: signalSelf}.Run(t.Context())
	if err != nil || exit.Signal != syscall.SIGUSR1 {
		t.Errorf("got %+v, %v", exit, err)
	}
}

func TestForegroundKillsACommandThatOutlastsItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var relayed []syscall.Signal
	exit, err := runner.Foreground{
		Command: shell("trap '' TERM; echo started; exec sleep 60"), Stdout: onOutput(cancel), EndsWithContext: true,
		Relay: func(sig syscall.Signal, process *runner.Process) {
			relayed = append(relayed, sig)
			process.Signal(sig)
		},
	}.Run(ctx)
	if err != nil || exit.Signal != syscall.SIGKILL || !slices.Equal(relayed, []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL}) {
		t.Errorf("got %+v, %v, after relaying %v", exit, err, relayed)
	}
}
