package devc

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Gate keeps the start of a command apart from a pause of its container. If a pause freezes the runtime in the middle of such a start, the
// engine can never resume the container. A Gate is the path of a folder, which it locks. One that is "" or missing
// keeps nothing apart.
type Gate string

// gatePatience is far more than a start or a pause takes. Whoever has the lock for longer has inherited it.
const gatePatience = 15 * time.Second

// enter waits for a pause that is under way. Call leave once the command runs or has failed; further calls do nothing.
func (g Gate) enter(ctx context.Context) (leave func()) {
	if g == "" {
		return func() {}
	}
	lockPath(ctx, g.turn(), unix.O_RDONLY, unix.LOCK_SH)()
	return lockPath(ctx, string(g), unix.O_RDONLY, unix.LOCK_SH)
}

// turn is the file that a pause locks first. Otherwise a steady flow of commands would keep it waiting.
func (g Gate) turn() string { return filepath.Join(string(g), "pause-lock") }

// Pause is [Engine.Pause] at a moment when no command is starting. It waits for those that are, and keeps new ones waiting.
func (g Gate) Pause(ctx context.Context, engine Engine, ids ...string) (resume func(), _ error) {
	if g != "" && len(ids) > 0 {
		defer lockPath(ctx, g.turn(), unix.O_RDWR|unix.O_CREAT, unix.LOCK_EX)()
		defer lockPath(ctx, string(g), unix.O_RDONLY, unix.LOCK_EX)()
	}
	return engine.Pause(ctx, ids...)
}

// enterBriefly is enter for a command that does not say when it runs.
func (g Gate) enterBriefly(ctx context.Context) (leave func()) {
	leave = g.enter(ctx)
	time.AfterFunc(startTimeout, leave)
	return leave
}

func lockPath(ctx context.Context, path string, flags, how int) (unlock func()) {
	// The engine's client inherits the lock, since it goes on if fr is killed.
	file, err := unix.Open(path, flags, 0o600)
	if err != nil {
		return func() {}
	}
	deadline := time.Now().Add(gatePatience)
	for errors.Is(unix.Flock(file, how|unix.LOCK_NB), unix.EWOULDBLOCK) && ctx.Err() == nil && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
	return sync.OnceFunc(func() { _ = errors.Join(unix.Flock(file, unix.LOCK_UN), unix.Close(file)) })
}
