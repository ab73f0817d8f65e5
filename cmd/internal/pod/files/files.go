// Package files lists a folder, and sends its changes to a twin on another machine. The host and a pod run the same code. Neither trusts
// the other: it follows no link, and replaces a file only if that is still as it was listed.
package files

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Kind is what has a name in a folder.
type Kind uint8

// A Special file is a pipe, a socket or a device. None is ever listed or replaced.
const (
	Absent Kind = iota
	File
	Link
	Folder
	Special
)

// Entry describes what has a name. A link's content is its target. Only a file has a Mode, and a folder has only its Kind.
type Entry struct {
	Kind Kind
	Mode uint32
	Size int64
	Sum  Sum
}

// Sum identifies some content.
type Sum [2]uint64

// Listing describes a tree. Its names are relative, and separated by slashes.
type Listing map[string]Entry

// Set adds, replaces or removes an entry.
func (l Listing) Set(name string, entry Entry) {
	if l[name] = entry; entry.Kind == Absent {
		delete(l, name)
	}
}

// Since returns the entries that turn an older listing into this one.
func (l Listing) Since(old Listing) Listing {
	changed := Listing{}
	for name, entry := range l {
		if old[name] != entry {
			changed[name] = entry
		}
	}
	for name := range old {
		if l[name].Kind == Absent {
			changed[name] = Entry{}
		}
	}
	return changed
}

// IsUnder reports whether a name is top, or lies in that folder.
func IsUnder(top, name string) bool {
	return strings.HasPrefix(name, top) && (len(name) == len(top) || name[len(top)] == '/')
}

// Tree is a folder, and how to list it.
type Tree struct {
	Dir string
	// Memory is the file in which Scan keeps its last listing.
	Memory string
	// Skip has names that are left out, with all that is in them.
	Skip []string
	// Excludes is git's info/exclude. If it is "", the tree is a git folder, and only locks and unfinished objects are ignored.
	Excludes string
	// Owner is given what Receive makes, unless it is nil.
	Owner *Owner
}

// Owner is a user and a group.
type Owner struct{ User, Group int }

const folderFlags = unix.O_RDONLY | unix.O_DIRECTORY

func openAt(dir int, name string, flags int) (*os.File, error) {
	for {
		fd, err := unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
		if err == nil {
			return os.NewFile(uintptr(fd), name), nil
		} else if !errors.Is(err, unix.EINTR) {
			return nil, err
		}
	}
}

// place is a name in an open folder.
type place struct {
	folder *os.File
	base   string
}

func (p place) dir() int { return int(p.folder.Fd()) }

// locate opens the folder that holds a name, one step at a time. With create, it makes the folders that are missing.
func (t Tree) locate(name string, create bool) (place, error) {
	parts := strings.Split(name, "/")
	for _, part := range parts {
		if part == "" || part == "." || part == ".." {
			return place{}, fmt.Errorf("%q is not a name in the folder", name)
		}
	}
	folder, err := os.OpenFile(t.Dir, folderFlags, 0)
	for _, part := range parts[:len(parts)-1] {
		if err != nil {
			break
		}
		step := place{folder, part}
		if folder, err = openAt(step.dir(), part, folderFlags); create && errors.Is(err, unix.ENOENT) {
			if err = t.makeFolder(step); err == nil {
				folder, err = openAt(step.dir(), part, folderFlags)
			}
		}
		_ = step.folder.Close()
	}
	return place{folder, parts[len(parts)-1]}, err
}

func (t Tree) makeFolder(at place) error {
	if err := unix.Mkdirat(at.dir(), at.base, 0o777); err != nil {
		return err
	}
	return t.give(at)
}

func (t Tree) give(at place) error {
	if t.Owner == nil {
		return nil
	}
	return unix.Fchownat(at.dir(), at.base, t.Owner.User, t.Owner.Group, unix.AT_SYMLINK_NOFOLLOW)
}

// isGone reports whether an error means that a name, or a folder on the way to it, is missing or has become something else.
func isGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// stamp changes whenever a file does, unless that happens twice in one tick of the disk's clock.
type stamp struct {
	Inode                   uint64
	Size, Modified, Changed int64
	Mode                    uint32
}

func (p place) stamp() (stamp, error) {
	var s unix.Stat_t
	err := unix.Fstatat(p.dir(), p.base, &s, unix.AT_SYMLINK_NOFOLLOW)
	return stamp{s.Ino, s.Size, s.Mtim.Nano(), s.Ctim.Nano(), uint32(s.Mode)}, err //nolint:unconvert // it is narrower on macOS
}

// isSettled reports whether a change after a time would give another stamp.
func (s stamp) isSettled(at time.Time) bool {
	tick := 20 * time.Millisecond
	if s.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return at.Sub(time.Unix(0, s.Changed)) > tick
}

func (s stamp) kind() Kind {
	switch s.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return File
	case unix.S_IFLNK:
		return Link
	case unix.S_IFDIR:
		return Folder
	}
	return Special
}

// read describes what has that stamp. It hands the content of a file or a link to consume, which reads it to its end.
func (p place) read(s stamp, consume func(io.Reader) error) (Entry, error) {
	entry := Entry{Kind: s.kind()}
	var content io.Reader
	switch entry.Kind {
	case File:
		file, err := openAt(p.dir(), p.base, unix.O_RDONLY|unix.O_NONBLOCK)
		if err != nil {
			return Entry{}, err
		}
		defer file.Close()
		entry.Mode, content = s.Mode&0o777, io.LimitReader(file, s.Size)
	case Link:
		target := make([]byte, unix.PathMax)
		length, err := unix.Readlinkat(p.dir(), p.base, target)
		if err != nil {
			return Entry{}, err
		}
		content = strings.NewReader(string(target[:length]))
	default:
		return entry, nil
	}
	summed := newSummer()
	err := consume(io.TeeReader(content, summed))
	entry.Size, entry.Sum = summed.size, summed.sum()
	return entry, err
}

func discard(content io.Reader) error {
	_, err := io.Copy(io.Discard, content)
	return err
}

// Describe returns what has a name now, whether or not it is ignored.
func (t Tree) Describe(name string) (entry Entry, err error) {
	at, err := t.locate(name, false)
	if err == nil {
		defer at.folder.Close()
		entry, _, err = at.describe()
	}
	if isGone(err) {
		return Entry{}, nil
	}
	return entry, err
}

func (p place) describe() (Entry, stamp, error) {
	s, err := p.stamp()
	if isGone(err) {
		return Entry{}, stamp{}, nil
	} else if err != nil {
		return Entry{}, s, err
	}
	entry, err := p.read(s, discard)
	return entry, s, err
}

// summer measures what is written to it.
type summer struct {
	hash hash.Hash
	size int64
}

func newSummer() *summer { return &summer{hash: sha256.New()} }

func (s *summer) Write(data []byte) (int, error) {
	s.size += int64(len(data))
	return s.hash.Write(data)
}

func (s *summer) sum() Sum {
	digest := s.hash.Sum(nil)
	return Sum{binary.BigEndian.Uint64(digest), binary.BigEndian.Uint64(digest[8:])}
}
