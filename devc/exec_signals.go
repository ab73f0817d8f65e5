package devc

import (
	"context"
	_ "embed"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"fr/runner"
)

//go:embed scripts/signal.sh
var signalScript string

const (
	// startTimeout is how long a signal waits for a command that is still starting.
	startTimeout = 5 * time.Second
	// notStartedYet is signal.sh's exit code for such a command.
	notStartedYet = 3
	// hasEnded is its exit code for a command that is no longer there.
	hasEnded    = 4
	tokenPrefix = "fr-exec-"
)

// IsRunning reports whether the command that an Exec started with that Token is still running. pid is what its Started was given, or "".
func (l Login) IsRunning(ctx context.Context, token, pid string) (bool, error) {
	_, err := l.Script(ctx, signalScript, "0", pid, tokenPrefix+token)
	if runner.Exited(err, notStartedYet) || runner.Exited(err, hasEnded) {
		return false, nil
	}
	return err == nil, err
}

// client is the process on this machine that waits for a command.
type client interface {
	Ended() <-chan struct{}
	Signal(os.Signal)
}

// signalRelay forwards signals to a command in a container, which `docker exec` does not do.
type signalRelay struct {
	login    Login
	token    string
	watch    *startWatch
	terminal bool
	// last is the latest signal that fr received, and delivered is whether it reached the command.
	last      syscall.Signal
	delivered bool
}

// forward sends the command a signal that fr received. If that fails, it kills the client, so that an engine that hangs
// can't keep fr waiting.
func (r *signalRelay) forward(ctx context.Context, sig syscall.Signal, client client) {
	select {
	case <-client.Ended():
		// With a terminal, the client is in fr's process group and may have died of this signal, leaving the command
		// running. Without a terminal, the client ends only after the command.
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
	deadline := time.Now().Add(startTimeout)
	if !r.terminal {
		select {
		case <-r.watch.started:
		case <-clientEnded:
		case <-time.After(startTimeout):
		}
		// A broken pipe proves that the command wrote output, even if the start line has not arrived.
		if !r.watch.hasStarted() && sig != syscall.SIGPIPE {
			return false
		}
	}
	// The signal is passed by name, because the numbers differ between macOS and the container.
	name := strings.TrimPrefix(unix.SignalName(sig), "SIG")
	for {
		_, err := r.login.Script(ctx, signalScript, name, r.watch.pid, r.token)
		if !runner.Exited(err, notStartedYet) || time.Now().After(deadline) {
			return err == nil
		}
	}
}
