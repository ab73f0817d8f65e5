package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"fr/runner"
)

// Interruptible returns a context that SIGINT, SIGTERM or SIGHUP cancels, and a function that stops listening for them.
func Interruptible(args []string) (context.Context, func()) {
	if isReadOnlyHarnessCall(args) { // catching signals starts two threads, which is a tenth of the run time of these commands
		return context.Background(), func() {}
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	received := make(chan os.Signal, 1)
	for _, sig := range runner.NotIgnored(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP) {
		signal.Notify(received, sig)
	}
	go func() {
		if sig, ok := (<-received).(syscall.Signal); ok {
			cancel(interruption{sig})
		}
	}()
	return ctx, func() { signal.Stop(received) }
}

// interruption is the cause of a context that a signal cancelled.
type interruption struct{ signal syscall.Signal }

func (i interruption) Error() string { return "stopped by a signal (" + i.signal.String() + ")" }
