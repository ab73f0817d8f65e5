package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"fr/cmd/internal/worktree/clone"
)

// incoming starts the name of a file that is not yet whole.
const incoming = ".fr-incoming-"

// mostSyncedSingly is the number of files above which one flush of the whole disk is faster.
const mostSyncedSingly = 64

// Verdict is what became of a change.
type Verdict uint8

// A change is Outdated if either side was no longer as listed, and Blocked by a folder that still holds something.
const (
	Failed Verdict = iota
	Made
	Outdated
	Blocked
)

// Outcome is the result of one change. One that was Made has its Entry, and one that Failed its Problem.
type Outcome struct {
	Verdict Verdict
	Entry   Entry
	Problem string
}

var errOutdated = errors.New("it has changed")

// Receive makes the changes, whose content the other side is sending. They are on the disk when it returns. It fails only if the wire does.
func (t Tree) Receive(wire Wire, changes []Change) ([]Outcome, error) {
	r := receiver{Tree: t, wire: wire, chunks: map[string]map[chunkID]span{}, syncsEach: len(changes) <= mostSyncedSingly}
	if err := r.offerChunks(changes); err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(changes))
	for i, c := range changes {
		r.ended = !c.hasContent()
		entry, err := r.apply(c)
		for !r.ended && r.lost == nil { // the rest of a file that could not be written
			r.next()
		}
		switch {
		case r.lost != nil:
			return outcomes[:i], r.lost
		case err == nil:
			outcomes[i] = Outcome{Verdict: Made, Entry: entry}
		case errors.Is(err, unix.ENOTEMPTY):
			outcomes[i].Verdict = Blocked
		case errors.Is(err, errOutdated) || errors.Is(err, fs.ErrExist) || isGone(err):
			outcomes[i].Verdict = Outdated
		default:
			outcomes[i].Problem = err.Error()
		}
	}
	if !r.syncsEach {
		_ = clone.Flush(t.Dir) // that only guards against a power cut
	}
	return outcomes, nil
}

// receiver is the state of one call of Receive.
type receiver struct {
	Tree
	wire      Wire
	chunks    map[string]map[chunkID]span
	syncsEach bool
	// ended means that all of the present change's content has been read, and lost is the wire's failure.
	ended bool
	lost  error
}

func (r *receiver) offerChunks(changes []Change) error {
	if !slices.ContainsFunc(changes, Change.isLarge) {
		return nil
	}
	present := map[string]map[chunkID]bool{}
	for _, c := range changes {
		if c.isLarge() {
			r.chunks[c.Name], present[c.Name] = r.chunksOf(c.Name), map[chunkID]bool{}
			for id := range r.chunks[c.Name] {
				present[c.Name][id] = true
			}
		}
	}
	return r.wire.Put(present)
}

func (r *receiver) next() (p piece) {
	if r.lost = r.wire.Get(&p); r.lost != nil {
		p.End = &ending{}
	}
	r.ended = p.End != nil
	return p
}

func (r *receiver) apply(c Change) (Entry, error) {
	at, err := r.locate(c.Name, c.To.Kind != Absent)
	if isGone(err) && c.To.Kind == Absent {
		return Entry{}, nil
	} else if err != nil {
		return Entry{}, err
	}
	defer at.folder.Close()
	fresh := place{at.folder, incoming + rand.Text()[:8]}
	if c.hasContent() {
		defer func() { _ = unix.Unlinkat(fresh.dir(), fresh.base, 0) }() // it is usually gone by then
		if c.To, err = r.write(c, at, fresh); err != nil {
			return Entry{}, err
		}
	} else if c.To.Kind != Absent {
		c.To = Entry{Kind: Folder}
	}
	now, seen, err := at.describe()
	if err != nil || now == c.To {
		return c.To, err
	} else if again, _ := at.stamp(); !c.Force && (now != c.From || again != seen) {
		return Entry{}, errOutdated
	}
	switch {
	case now.Kind == Folder && c.Force:
		err = r.removeAll(c.Name)
	case now.Kind == Folder:
		err = unix.Unlinkat(at.dir(), at.base, unix.AT_REMOVEDIR)
	case now.Kind != Absent && !c.hasContent():
		err = unix.Unlinkat(at.dir(), at.base, 0)
	}
	if err == nil && c.hasContent() {
		err = unix.Renameat(fresh.dir(), fresh.base, at.dir(), at.base)
	} else if err == nil && c.To.Kind == Folder {
		err = r.makeFolder(at)
	}
	if err == nil && r.syncsEach { // after a power cut, the old version would count as a change
		_ = unix.Fsync(at.dir()) // not every disk can
	}
	return c.To, err
}

func (t Tree) removeAll(name string) error {
	root, err := os.OpenRoot(t.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.RemoveAll(name)
}

// write stores a change's content in a new file or link, and describes that.
func (r *receiver) write(c Change, old, fresh place) (Entry, error) {
	if c.To.Kind == Link {
		target := r.next()
		if r.ended {
			return Entry{}, errOutdated
		}
		summed := newSummer()
		_, _ = summed.Write(target.Data)
		end := r.next().End
		if err := end.check(Link, summed); err != nil {
			return Entry{}, err
		}
		return end.Entry, cmp.Or(unix.Symlinkat(string(target.Data), fresh.dir(), fresh.base), r.give(fresh))
	}
	file, err := openAt(fresh.dir(), fresh.base, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return Entry{}, err
	}
	defer file.Close()
	summed := newSummer()
	end, err := r.assemble(io.MultiWriter(file, summed), old, r.chunks[c.Name])
	if err == nil {
		err = end.check(File, summed)
	}
	if err != nil {
		return Entry{}, err
	}
	err = cmp.Or(r.give(fresh), file.Chmod(fs.FileMode(end.Entry.Mode&0o777)))
	if modified := unix.NsecToTimespec(end.Modified); c.KeepTime {
		err = cmp.Or(err, unix.UtimesNanoAt(fresh.dir(), fresh.base, []unix.Timespec{modified, modified}, unix.AT_SYMLINK_NOFOLLOW))
	}
	if r.syncsEach {
		err = cmp.Or(err, unix.Fsync(int(file.Fd())))
	}
	return end.Entry, err
}

// assemble writes the pieces of a file, taking chunks from the one that it replaces.
func (r *receiver) assemble(to io.Writer, old place, chunks map[chunkID]span) (_ *ending, err error) {
	var base *os.File
	if len(chunks) > 0 {
		if base, err = openAt(old.dir(), old.base, unix.O_RDONLY|unix.O_NONBLOCK); err != nil {
			return nil, err
		}
		defer base.Close()
	}
	for err == nil {
		p := r.next()
		if at, reused := chunks[p.Chunk]; r.ended {
			return p.End, nil
		} else if reused {
			_, err = io.Copy(to, io.NewSectionReader(base, at.offset, at.length))
		} else {
			_, err = to.Write(p.Data)
		}
	}
	return nil, err
}

// check fails unless the content that arrived is the one that was read.
func (e *ending) check(kind Kind, got *summer) error {
	if e != nil && e.Problem != "" {
		return errors.New(e.Problem)
	} else if e == nil || e.Entry.Kind != kind || e.Entry.Size != got.size || e.Entry.Sum != got.sum() {
		return errOutdated
	}
	return nil
}

// Rename gives a file or a folder another name in the same folder, unless that is taken.
func (t Tree) Rename(name, base string) error {
	at, err := t.locate(name, false)
	if err != nil {
		return err
	}
	defer at.folder.Close()
	if _, err := (place{at.folder, base}).stamp(); err == nil {
		return fs.ErrExist
	}
	return unix.Renameat(at.dir(), at.base, at.dir(), base)
}
