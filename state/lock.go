package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"fr/runner"
)

const (
	lockPoll = 5 * time.Millisecond
	// lockPatience is how long a wait may last before the user is told of it.
	lockPatience = time.Second
)

// Lock is an exclusive lock on a file. The system releases it when its process
// dies, so there is never a stale one. A command with [runner.Command.Finishes] keeps it until its own end.
type Lock struct{ file *os.File }

type waitNoticeKey struct{}

// WithWaitNotice returns a context under which notify is called, once, for each lock that is not free within a second. It
// gets the waitingFor of LockFile.
func WithWaitNotice(ctx context.Context, notify func(waitingFor string)) context.Context {
	return context.WithValue(ctx, waitNoticeKey{}, notify)
}

// LockFile waits for the lock until ctx ends. waitingFor completes the sentence "waiting for …" for the user.
func LockFile(ctx context.Context, path, waitingFor string) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil { // only once, since the holder may be removing the folder
		return nil, err
	}
	if notify, ok := ctx.Value(waitNoticeKey{}).(func(string)); ok {
		defer time.AfterFunc(lockPatience, func() { notify(waitingFor) }).Stop()
	}
	for ctx.Err() == nil {
		if lock, err := tryLock(path); lock != nil || err != nil {
			return lock, err
		}
		time.Sleep(lockPoll)
	}
	return nil, fmt.Errorf("lock %s: %w", path, ctx.Err())
}

// TryAcquire returns nil, at once, when another process has the lock.
func TryAcquire(path string) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return tryLock(path)
}

func tryLock(path string) (*Lock, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)        // NFS locks only a file that is open for writing
	if errors.Is(err, unix.EROFS) || errors.Is(err, fs.ErrPermission) { // in a sandbox, one may still ask whether it is locked
		file, err = os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	}
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return nil, file.Close()
	} else if err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", path, err), file.Close())
	}
	runner.ShareLock(file)
	return &Lock{file: file}, nil
}

// Release frees the lock, also for a child that has inherited it. Its file stays, since another process may be waiting on it.
func (l *Lock) Release() {
	runner.UnshareLock(l.file)
	_, _ = unix.Flock(int(l.file.Fd()), unix.LOCK_UN), l.file.Close() // they fail only for a lock that was released already
}
