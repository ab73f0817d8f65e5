package devc

import (
	"context"
	"os"
	"syscall"
	"time"
)

// stopGrace is how long a supervised command has between SIGTERM and SIGKILL.
const stopGrace = 3 * time.Second

// signalOnEnd asks for the command to be stopped, then killed, once ctx ends.
func signalOnEnd(ctx context.Context, signals chan<- os.Signal, finished <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-finished:
		return
	}
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case signals <- sig:
		case <-finished:
		}
		select {
		case <-time.After(stopGrace):
		case <-finished:
			return
		}
	}
}
