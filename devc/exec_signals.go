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
	finished <-chan struct{}
}

// until relays signals until the client has finished, and returns the last one.
// When one can't be delivered it ends the client, so that a wedged engine
// can't hold fr.
func (r signalRelay) until(ctx context.Context, signals <-chan os.Signal, client *runner.Process) (last syscall.Signal, delivered bool) {
	for {
		select {
		case <-r.finished:
			if len(signals) == 0 || !r.terminal {
				return last, delivered
			}
			// With a terminal the client shares fr's group, and may have ended of the same signal.
			last, _ = (<-signals).(syscall.Signal)
			return last, r.deliver(ctx, last)
		case received := <-signals:
			last, _ = received.(syscall.Signal)
			if delivered = r.deliver(ctx, last); !delivered {
				client.Signal(syscall.SIGKILL)
			}
		}
	}
}

func (r signalRelay) deliver(ctx context.Context, sig syscall.Signal) bool {
	deadline := time.Now().Add(startPatience)
	if !r.terminal {
		select {
		case <-r.watch.started:
		case <-r.finished:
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
