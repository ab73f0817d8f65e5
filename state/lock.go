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

type waitNoticeKey struct{}

// WithWaitNotice returns a context under which notify is called, once, for each lock that is not free within a second. It
// gets the waitingFor of LockFile.
func WithWaitNotice(ctx context.Context, notify func(waitingFor string)) context.Context {
	return context.WithValue(ctx, waitNoticeKey{}, notify)
}

// LockFile waits for the lock until ctx ends. waitingFor completes the sentence "waiting for …" for the user.
func LockFile(ctx context.Context, path, waitingFor string) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if notify, ok := ctx.Value(waitNoticeKey{}).(func(string)); ok {
		defer time.AfterFunc(lockPatience, func() { notify(waitingFor) }).Stop()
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
