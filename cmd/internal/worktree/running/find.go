package running

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"fr/runner"
	"fr/state"
)

const (
	// startTime is how long the engine may take to start a command whose fr was killed just after asking for it.
	startTime = 10 * time.Second
	// stopGrace is how long a command has between SIGTERM and SIGKILL.
	stopGrace = 3 * time.Second
)

// Command is a command that is still running.
type Command struct {
	Title     string    `json:"command"`
	StartedAt time.Time `json:"started_at"`
	// Orphaned means that the process that its caller waited for is gone, so nobody reads its output.
	Orphaned bool `json:"orphaned"`

	token string
	// processes are its processes on the host. A command in a container has none.
	processes []runner.ProcessID
}

// List returns the commands that are still running, oldest first, and deletes the notes of the others. runsInContainer is asked only
// about a command whose fr is gone. If it fails, List returns the other commands together with the error.
func (n Notes) List(runsInContainer func(Note) (bool, error)) ([]Command, error) {
	entries, err := os.ReadDir(string(n))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	processes := sync.OnceValues(runner.Processes)
	var commands []Command
	for _, entry := range entries {
		note, readErr := state.ReadDocument[Note](filepath.Join(string(n), entry.Name()))
		if readErr != nil || filepath.Ext(entry.Name()) != ".json" { // it is being written or deleted
			continue
		}
		note.notes = n
		command, runs, askErr := note.find(processes, runsInContainer)
		switch {
		case askErr != nil:
			err = errors.Join(err, fmt.Errorf("find out whether `%s` is still running: %w", note.Title, askErr))
		case runs:
			commands = append(commands, command)
		case note.Container == "" || note.PID != "" || time.Since(note.StartedAt) > startTime:
			note.Forget()
		}
	}
	slices.SortFunc(commands, func(a, b Command) int { return a.StartedAt.Compare(b.StartedAt) })
	return commands, err
}

func (n Note) find(processes func() ([]runner.ProcessInfo, error), runsInContainer func(Note) (bool, error)) (Command, bool, error) {
	command := Command{Title: n.Title, StartedAt: n.StartedAt.Truncate(time.Second), Orphaned: !n.Starter.IsAlive(), token: n.Token}
	if n.Container != "" {
		if !command.Orphaned {
			return command, true, nil
		}
		runs, err := runsInContainer(n)
		return command, runs, err
	}
	all, err := processes()
	for _, process := range all {
		if process.ProcessID == n.Starter || n.owns(process) {
			command.processes = append(command.processes, process.ProcessID)
		}
	}
	return command, !command.Orphaned || len(command.processes) > 0, err
}

// owns reports whether a process is a part of the command. One that was meant to outlive the command is not: a daemon leaves the
// session, and a shell has its background jobs ignore the keyboard's signals.
func (n Note) owns(process runner.ProcessInfo) bool {
	inBackground := process.Ignores(syscall.SIGINT) && process.Ignores(syscall.SIGQUIT)
	return (n.Session == 0 || process.Session == n.Session) && !inBackground && process.StartedWith(n.Env())
}

// EndOnHost ends the commands that run on the host, and returns them. It spares the one that this fr is a part of.
func (n Notes) EndOnHost(ctx context.Context) (ended []Command, _ error) {
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		commands, err := n.List(func(Note) (bool, error) { return true, nil })
		commands = slices.DeleteFunc(commands, func(c Command) bool { return len(c.processes) == 0 || c.token == os.Getenv(Variable) })
		waited := time.Since(began)
		switch {
		case err != nil || ctx.Err() != nil || len(commands) == 0:
			return ended, errors.Join(err, context.Cause(ctx))
		case ended == nil:
			ended = commands
			signalAll(commands, syscall.SIGTERM)
		case waited > 2*stopGrace:
			return ended, fmt.Errorf("`%s` does not end; its process is %d", commands[0].Title, commands[0].processes[0].PID)
		case waited > stopGrace:
			signalAll(commands, syscall.SIGKILL)
		}
	}
}

func signalAll(commands []Command, sig syscall.Signal) {
	for _, command := range commands {
		for _, process := range command.processes {
			process.Signal(sig)
		}
	}
}

// String describes the command for a message.
func (c Command) String() string {
	if c.Orphaned {
		return "`" + c.Title + "`, which outlived its fr"
	}
	return "`" + c.Title + "`"
}
