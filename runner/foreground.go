package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// Foreground is a user's own command. It gets fr's streams, and the signals that are sent to fr.
type Foreground struct {
	Command
	Stdout, Stderr io.Writer
	// Relay delivers a signal to a command that does its work elsewhere, as `docker exec` does.
	// It may be called once more after the process has ended. Without it, the process gets the signals itself.
	Relay func(sig syscall.Signal, process *Process)
	// Signals are those that Relay is called for.
	Signals []syscall.Signal
	// EndsWithContext relays SIGTERM once the context ends, and SIGKILL if that is not enough.
	EndsWithContext bool
	// Started, unless it is nil, is called once the process exists.
	Started func(ProcessID)
}

// Run runs the command as a child of fr's, and waits for its end.
func (f Foreground) Run(ctx context.Context) (Exit, error) {
	if f.Relay == nil {
		f.Signals = NotIgnored(syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2)
	}
	signals := make(chan os.Signal, 8)
	for _, sig := range f.Signals {
		signal.Notify(signals, sig)
	}
	defer signal.Stop(signals)
	if f.Relay == nil {
		group, err := watchGroup(ctx, f.Signals)
		if err != nil {
			return Exit{}, fmt.Errorf("watch for signals: %w", err)
		}
		defer group.stop()
		f.Relay = group.relay
	}
	if err := context.Cause(ctx); err != nil {
		return Exit{}, err
	}
	process, err := Attach(ctx, f.Command, f.Stdout, f.Stderr)
	if errors.Is(err, syscall.ENOEXEC) {
		process, err = Attach(ctx, f.asScript(), f.Stdout, f.Stderr)
	}
	if err != nil {
		return Exit{}, err
	}
	if f.Started != nil {
		f.Started(process.id())
	}
	return f.wait(ctx, process, signals)
}

func (f Foreground) wait(ctx context.Context, process *Process, signals <-chan os.Signal) (exit Exit, err error) {
	go func() {
		defer close(process.ended)
		exit, err = process.Wait()
	}()
	var contextEnded <-chan struct{}
	var graceEnded <-chan time.Time
	if f.EndsWithContext {
		contextEnded = ctx.Done()
	}
	for {
		select {
		case sig := <-signals:
			f.Relay(sig.(syscall.Signal), process)
		case <-contextEnded:
			contextEnded, graceEnded = nil, time.After(stopGrace)
			f.Relay(syscall.SIGTERM, process)
		case <-graceEnded:
			f.Relay(syscall.SIGKILL, process)
		case <-process.ended:
			if len(signals) > 0 { // a signal for fr's whole group may be what ended the process
				f.Relay((<-signals).(syscall.Signal), process)
			}
			return exit, err
		}
	}
}

// Ended is closed once a process that Foreground.Run started has ended.
func (p *Process) Ended() <-chan struct{} { return p.ended }

// NotIgnored leaves out the signals that fr's caller has it ignore, as nohup does. A command inherits that choice.
func NotIgnored(signals ...syscall.Signal) []syscall.Signal {
	return slices.DeleteFunc(slices.Clone(signals), func(sig syscall.Signal) bool { return signal.Ignored(sig) })
}

// Replace turns fr's own process into the command, which then needs no relay for streams, terminal or signals.
// It looks the program up as a shell would in c.Dir and c.Env, and returns only on failure.
func Replace(ctx context.Context, c Command) error {
	traceStart(ctx, c)
	if err := errors.Join(os.Chdir(c.Dir), os.Setenv("PATH", Environ(c.Env).Get("PATH"))); err != nil {
		return c.startError(err)
	}
	path, err := Find(c.Name)
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return c.startError(err)
	}
	err = syscall.Exec(path, append([]string{c.Name}, c.Args...), c.Env)
	if errors.Is(err, syscall.ENOEXEC) {
		script := c.asScript()
		err = syscall.Exec(script.Name, append([]string{"sh"}, script.Args...), c.Env)
	}
	return c.startError(err)
}
