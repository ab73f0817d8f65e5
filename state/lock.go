package state

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockPoll = 5 * time.Millisecond
	// lockPatience is how long a wait may last before the user is told of it.
	lockPatience = time.Second
)

// Lock is an exclusive lock on a file. The system releases it when its process
// dies, so there is never a stale one.
type Lock struct{ file *flock.Flock }

// Acquire waits for the lock until ctx ends. If that takes a while, it calls
// waiting, which may be nil, once.
func Acquire(ctx context.Context, path string, waiting func()) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if waiting != nil {
		defer time.AfterFunc(lockPatience, waiting).Stop()
	}
	file := flock.New(path)
	if _, err := file.TryLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return &Lock{file: file}, nil
}

// TryAcquire returns nil, at once, when another process has the lock.
func TryAcquire(path string) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file := flock.New(path)
	if locked, err := file.TryLock(); err != nil || !locked {
		return nil, err
	}
	return &Lock{file: file}, nil
}

// Release frees the lock. Its file stays, since another process may be waiting on it.
func (l *Lock) Release() { _ = l.file.Close() }
