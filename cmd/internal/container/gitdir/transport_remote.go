package gitdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
)

// Remote is a private git folder on another machine. The folder on the host is then a copy of it, which a sync reads.
type Remote interface {
	// Pull brings the copy up to date, as of one moment.
	Pull(ctx context.Context) error
	// Push makes a name in the folder what it is in the copy.
	Push(ctx context.Context, name string) error
	// Lock is Transport's, but unlock is nil if git holds the lock.
	Lock(ctx context.Context, name string) (unlock func(), _ error)
	// AddObjects adds what is in an objects folder on the host to the container's alternate.
	AddObjects(ctx context.Context, dir string) error
}

// remoteFolder is the Transport for a Remote. A write has reached the container when it returns, as the ledger assumes.
type remoteFolder struct {
	Transport
	remote Remote
	// ctx is the round's.
	ctx context.Context
	// stale means that a lock was taken, and so what is read next must be as it is now.
	stale bool
}

func (d *remoteFolder) Open(name string) (fs.File, error) {
	if d.stale {
		if err := d.remote.Pull(d.ctx); err != nil {
			return nil, err
		}
		d.stale = false
	}
	return d.Transport.Open(name)
}

func (d *remoteFolder) push(name string, err error) error {
	if err != nil {
		return err
	}
	return d.remote.Push(d.ctx, name)
}

func (d *remoteFolder) Write(name string, file File) error {
	return d.push(name, d.Transport.Write(name, file))
}

func (d *remoteFolder) MakeFolder(name string) error {
	return d.push(name, d.Transport.MakeFolder(name))
}

func (d *remoteFolder) Remove(name string) error { return d.push(name, d.Transport.Remove(name)) }

func (d *remoteFolder) Lock(name string) (func(), error) {
	unlock, err := d.remote.Lock(d.ctx, name)
	if d.stale = true; err == nil && unlock == nil {
		err = fmt.Errorf("%s.lock in the pod: %w", name, ErrLocked)
	}
	return unlock, err
}

func (d *remoteFolder) MoveTo(dir, keep string) error {
	entries, err := fs.ReadDir(d, ".")
	if err := errors.Join(err, d.Transport.MoveTo(dir, keep)); err != nil {
		return err
	}
	for _, entry := range entries {
		err = errors.Join(err, d.Remove(entry.Name()))
	}
	return err
}
