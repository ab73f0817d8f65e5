package devc

import (
	"context"
	_ "embed"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"fr/runner"
)

//go:embed scripts/signal.sh
var signalScript string

const (
	// startPatience is how long a signal waits for a command that is still starting.
	startPatience = 5 * time.Second
	// notStartedYet is signal.sh's exit code for such a command.
	notStartedYet = 3
)

// signalRelay carries signals into the container, which `docker exec` does not.
type signalRelay struct {
	login    Login
	token    string
	watch    *startWatch
	terminal bool
	// last is the latest signal that fr received, and delivered is whether it reached the command.
	last      syscall.Signal
	delivered bool
}

// pass relays a signal that fr received. If it can't be delivered, pass kills the
// client, so that an engine that hangs can't keep fr waiting.
func (r *signalRelay) pass(ctx context.Context, sig syscall.Signal, client *runner.Process) {
	select {
	case <-client.Ended():
		// With a terminal the client shares fr's group, and may have died of this signal. Without one, the command is over.
		if !r.terminal {
			return
		}
	default:
	}
	r.last, r.delivered = sig, r.deliver(ctx, sig, client.Ended())
	if !r.delivered {
		client.Signal(syscall.SIGKILL)
	}
}

// deliver sends a signal to the command and its children, and reports whether that worked.
func (r *signalRelay) deliver(ctx context.Context, sig syscall.Signal, clientEnded <-chan struct{}) bool {
	deadline := time.Now().Add(startPatience)
	if !r.terminal {
		select {
		case <-r.watch.started:
		case <-clientEnded:
		case <-time.After(startPatience):
		}
		// A broken pipe shows that there was output, even if the announcement was overtaken.
		if !r.watch.hasStarted() && sig != syscall.SIGPIPE {
			return false
		}
	}
	// By name, because the numbers differ between macOS and the container.
	name := strings.TrimPrefix(unix.SignalName(sig), "SIG")
	for {
		_, err := r.login.Script(ctx, signalScript, name, r.watch.pid, r.token)
		if !runner.Exited(err, notStartedYet) || time.Now().After(deadline) {
			return err == nil
		}
	}
}
