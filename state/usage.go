package state

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"fr/state/safefs"

	"golang.org/x/sys/unix"
)

// ErrInUse means that a command can't start because the workspace is being removed, or the reverse.
var ErrInUse = errors.New("the workspace is in use")

// Hold marks a workspace as running a command, or as being removed. It is a
// POSIX record lock, unlike Lock, because that kind survives an exec of the
// holder without passing to the daemons that the command leaves behind.
type Hold struct{ file *os.File }

// Use takes a hold that other commands share, and notes the time of use. It
// returns ErrInUse while the workspace is being removed.
func (r Runtime) Use() (*Hold, error) {
	hold, err := r.hold(unix.F_RDLCK)
	if err != nil {
		return nil, err
	}
	if err := r.Touch(); err != nil {
		hold.Release()
		return nil, err
	}
	return hold, nil
}

// Touch notes that the workspace is being used now.
func (r Runtime) Touch() error { return safefs.Touch(r.File("used")) }

// LastUse is when a command last began or ended in the workspace; zero if unknown.
func (r Runtime) LastUse() time.Time { return safefs.ModTime(r.File("used")) }

// InUse reports whether another process runs a command in the workspace. The
// caller must have no Hold on it, because closing the file would release that lock.
func (r Runtime) InUse() (bool, error) {
	file, err := os.Open(r.File("use"))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	probe := unix.Flock_t{Type: unix.F_WRLCK, Whence: io.SeekStart}
	err = unix.FcntlFlock(file.Fd(), unix.F_GETLK, &probe)
	return probe.Type == unix.F_RDLCK, err
}

// Exclude keeps commands from starting. It returns ErrInUse while one runs.
func (r Runtime) Exclude() (*Hold, error) { return r.hold(unix.F_WRLCK) }

func (r Runtime) hold(kind int16) (*Hold, error) {
	if err := os.MkdirAll(string(r), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(r.File("use"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: kind, Whence: io.SeekStart})
	if err != nil {
		_ = file.Close()
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
			return nil, ErrInUse
		}
		return nil, err
	}
	return &Hold{file: file}, nil
}

// KeepAcrossExec lets the hold last for the program that replaces this process.
func (h *Hold) KeepAcrossExec() error {
	_, err := unix.FcntlInt(h.file.Fd(), unix.F_SETFD, 0)
	return err
}

// Release ends the hold.
func (h *Hold) Release() { _ = h.file.Close() }
