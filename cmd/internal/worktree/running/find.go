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
	// foreignLifetime is how long the note of a command in another namespace is kept, where it can't be looked for.
	foreignLifetime = 24 * time.Hour
	// stopGrace is how long a command has between SIGTERM and SIGKILL.
	stopGrace = 3 * time.Second
)

// Command is a command that is still running.
type Command struct {
	// Name is a job's name, and "" for any other command.
	Name      string    `json:"name,omitempty"`
	Title     string    `json:"command"`
	StartedAt time.Time `json:"started_at"`
	// Orphaned means that the process that its caller waited for is gone, so nobody reads its output.
	Orphaned bool `json:"orphaned"`

	note Note
	// processes are its processes on the host. A command in a container has none.
	processes []runner.ProcessInfo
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
		if note.Name == "" && note.Container == "" && note.Namespace != runner.Namespace() && time.Since(note.StartedAt) < foreignLifetime {
			continue
		}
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

// listOnHost is List without an engine to ask. It takes a command in a container to be still running.
func (n Notes) listOnHost() ([]Command, error) {
	return n.List(func(Note) (bool, error) { return true, nil })
}

func (n Note) find(processes func() ([]runner.ProcessInfo, error), runsInContainer func(Note) (bool, error)) (Command, bool, error) {
	command := Command{Name: n.Name, Title: n.Title, StartedAt: n.StartedAt.Truncate(time.Second), Orphaned: !n.starterIsAlive(), note: n}
	if n.Container != "" {
		if !command.Orphaned {
			return command, true, nil
		}
		runs, err := runsInContainer(n)
		return command, runs, err
	}
	if n.Name != "" && !command.Orphaned {
		return command, true, nil
	}
	all, err := processes()
	if n.Name != "" {
		command.processes = n.jobProcesses(all, WholeTree, nil)
		return command, len(command.processes) > 0, err
	}
	for _, process := range all {
		if (process.ProcessID == n.Starter && !n.SharedStarter) || n.owns(process, command.Orphaned) {
			command.processes = append(command.processes, process)
		}
	}
	return command, !command.Orphaned || len(command.processes) > 0, err
}

// owns reports whether a process is a part of the command. A daemon is not: it leaves the session. Nor is a background job
// once the command itself is gone, since it may be meant to stay: a shell has such a job ignore the keyboard, or gives it its own group.
func (n Note) owns(process runner.ProcessInfo, orphaned bool) bool {
	inBackground := (process.Ignores(syscall.SIGINT) && process.Ignores(syscall.SIGQUIT)) ||
		(n.Group != nil && process.Group != *n.Group && process.Group != n.Starter.PID)
	return (n.Session == nil || process.Session == *n.Session) && (!inBackground || !orphaned) &&
		process.StartedWith(n.Env()) && !isSharedDaemon(process)
}

// EndOnHost ends the commands that run on the host, other than jobs, and returns them. It spares the one that this fr is a part of.
func (n Notes) EndOnHost(ctx context.Context) (ended []Command, _ error) {
	var left []runner.ProcessInfo
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		commands, err := n.listOnHost()
		commands = slices.DeleteFunc(commands, func(c Command) bool { return len(c.processes) == 0 || c.IsJob() || c.IsCaller() })
		if ended == nil {
			ended = commands
		}
		for _, command := range commands {
			for _, process := range command.processes {
				if !slices.ContainsFunc(left, func(known runner.ProcessInfo) bool { return known.ProcessID == process.ProcessID }) {
					left = append(left, process)
					process.Signal(syscall.SIGTERM)
				}
			}
		}
		left = slices.DeleteFunc(left, func(process runner.ProcessInfo) bool { return !process.IsAlive() })
		switch waited := time.Since(began); {
		case err != nil || ctx.Err() != nil || len(left)+len(commands) == 0:
			return ended, errors.Join(err, context.Cause(ctx))
		case waited > 2*stopGrace && len(left) > 0:
			return ended, fmt.Errorf("the process %d (%s) does not end", left[0].PID, left[0].Name)
		case waited > stopGrace:
			for _, process := range left {
				process.Signal(syscall.SIGKILL)
			}
		}
	}
}

// IsJob reports whether the command was started in the background, under a name.
func (c Command) IsJob() bool { return c.Name != "" }

// IsCaller reports whether this fr is a part of the command.
func (c Command) IsCaller() bool { return c.note.Token == os.Getenv(Variable) }

// Note returns the command's note.
func (c Command) Note() Note { return c.note }

// String describes the command for a message.
func (c Command) String() string {
	switch {
	case c.IsJob():
		return fmt.Sprintf("the job %s (`%s`)", c.Name, c.Title)
	case c.Orphaned && len(c.processes) > 0:
		return fmt.Sprintf("%s (process %d), left by `%s`", c.processes[0].Name, c.processes[0].PID, c.Title)
	case c.Orphaned:
		return "`" + c.Title + "`, which outlived its fr"
	}
	return "`" + c.Title + "`"
}
