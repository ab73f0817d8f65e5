package runner

import (
	"context"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// sharedLocks has the files on which fr holds a lock now.
var sharedLocks = struct {
	sync.Mutex
	files map[*os.File]bool
}{files: map[*os.File]bool{}}

// ShareLock has each command with [Command.Finishes] inherit a locked file, so that the lock covers the command even if fr is killed.
func ShareLock(file *os.File) {
	sharedLocks.Lock()
	defer sharedLocks.Unlock()
	sharedLocks.files[file] = true
}

// UnshareLock undoes ShareLock. Call it before closing the file.
func UnshareLock(file *os.File) {
	sharedLocks.Lock()
	defer sharedLocks.Unlock()
	delete(sharedLocks.files, file)
}

// copyLocks returns files for a child to inherit, which the caller closes. They are copies, since an original may be closed at any time.
func copyLocks() (copies []*os.File) {
	sharedLocks.Lock()
	defer sharedLocks.Unlock()
	for file := range sharedLocks.files {
		if fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0); err == nil { // with no descriptor left, the start fails too
			copies = append(copies, os.NewFile(uintptr(fd), file.Name()))
		}
	}
	return copies
}

// withGrace returns a context that ends stopGrace after ctx does, and for the same cause.
func withGrace(ctx context.Context) (_ context.Context, cancel func()) {
	later, end := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, func() { end(context.Cause(ctx)) }) })
	return later, func() {
		stop()
		end(nil)
	}
}
