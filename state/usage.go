package state

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// ErrInUse means that the other kind of hold is on the workspace.
var ErrInUse = errors.New("the workspace is in use")

// Runtime is the folder of what fr keeps for a workspace on this machine only,
// where no container can write.
type Runtime string

// Runtime returns the folder for a workspace.
func (h Home) Runtime(record Record) Runtime {
	return Runtime(filepath.Join(h.Cache, "runtime", record.ID()))
}

// File is the path of a file in the folder.
func (r Runtime) File(name string) string { return filepath.Join(string(r), name) }

// Remove deletes the folder.
func (r Runtime) Remove() error { return os.RemoveAll(string(r)) }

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
	now := time.Now()
	if err := os.Chtimes(hold.file.Name(), now, now); err != nil {
		hold.Release()
		return nil, err
	}
	return hold, nil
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
