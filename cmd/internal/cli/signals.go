package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"fr/runner"
)

// Interruptible returns a context that ends when fr is told to stop.
func Interruptible(args []string) (context.Context, func()) {
	if onlyLooks(args) { // catching signals takes two threads, and a tenth of its time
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

// interruption is why the context ended.
type interruption struct{ signal syscall.Signal }

func (i interruption) Error() string { return "stopped by a signal (" + i.signal.String() + ")" }
