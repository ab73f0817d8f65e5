package files

import (
	"cmp"
	"io"
	"slices"
	"strings"
)

// Wire carries values to the other side, and back.
type Wire interface {
	Put(value any) error
	// Get first sends all that was put.
	Get(pointer any) error
}

// Change replaces one entry of the receiving tree.
type Change struct {
	Name     string
	From, To Entry
	// Source is the name in the sending tree, if that is another.
	Source string
	// Force replaces whatever is there, even a folder with all that is in it.
	Force bool
	// KeepTime gives a file the time of its original. Otherwise it is new to a build tool, whatever the two clocks say.
	KeepTime bool
}

func (c Change) hasContent() bool { return c.To.Kind == File || c.To.Kind == Link }

func (c Change) isLarge() bool { return c.To.Kind == File && c.To.Size >= largeFile }

// Sort puts changes in the order in which they can be made: the removals from the inside out, and then the rest from the outside in.
func Sort(changes []Change) []Change {
	slices.SortFunc(changes, func(a, b Change) int {
		switch removesA, removesB := a.To.Kind == Absent, b.To.Kind == Absent; {
		case removesA && removesB:
			return strings.Compare(b.Name, a.Name)
		case removesA:
			return -1
		case removesB:
			return 1
		}
		return strings.Compare(a.Name, b.Name)
	})
	return changes
}

// piece is a part of a file's content: some data, or a chunk that the receiver has. The last has only End.
type piece struct {
	Data  []byte
	Chunk chunkID
	End   *ending
}

// ending describes the content that was sent, which is newer than its listing if the file has changed since.
type ending struct {
	Entry    Entry
	Modified int64
	// Problem says why it could not be read, unless it is gone.
	Problem string
}

// Send sends the content for changes that the other side is receiving.
func (t Tree) Send(wire Wire, changes []Change) error {
	var present map[string]map[chunkID]bool
	if slices.ContainsFunc(changes, Change.isLarge) {
		if err := wire.Get(&present); err != nil {
			return err
		}
	}
	for _, c := range changes {
		if !c.hasContent() {
			continue
		}
		var lost error
		entry, stamp, err := t.read(cmp.Or(c.Source, c.Name), func(content io.Reader) error {
			return eachChunk(content, func(chunk []byte) error {
				next := piece{Data: chunk}
				if has := present[c.Name]; len(has) > 0 && has[idOf(chunk)] {
					next = piece{Chunk: idOf(chunk)}
				}
				lost = wire.Put(next)
				return lost
			})
		})
		end := ending{Entry: entry, Modified: stamp.Modified}
		if err != nil {
			end = ending{}
		}
		if err != nil && !isGone(err) {
			end.Problem = err.Error()
		}
		if err := cmp.Or(lost, wire.Put(piece{End: &end})); err != nil {
			return err
		}
	}
	return nil
}

func (t Tree) read(name string, consume func(io.Reader) error) (Entry, stamp, error) {
	at, err := t.locate(name, false)
	if err != nil {
		return Entry{}, stamp{}, err
	}
	defer at.folder.Close()
	s, err := at.stamp()
	if err != nil {
		return Entry{}, s, err
	}
	entry, err := at.read(s, consume)
	return entry, s, err
}
