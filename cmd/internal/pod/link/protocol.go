// Package link is fr's connection to its helper in a pod. One `kubectl exec` carries any number of calls at once, each on a stream of its
// own. Nothing that comes back is trusted.
package link

import (
	"bufio"
	"compress/flate"
	"encoding/gob"
	"io"
	"time"

	"github.com/hashicorp/yamux"

	"fr/cmd/internal/pod/files"
	"fr/devc"
)

// Call is the first byte of a stream.
type Call byte

// Each call but Run is a Request, and is answered with a Reply.
const (
	// Greet asks for the Instance and the User.
	Greet Call = iota + 1
	Scan
	// Send has the helper send files before it replies, and Receive has it receive them.
	Send
	Receive
	Rename
	// CatchUp takes the count of the volume's changes past the one that fr has seen.
	CatchUp
	// Lock takes git's lock on a file, until the stream ends.
	Lock
	// EndAll kills each process of the container but its first and the helper.
	EndAll
	// Run is a Start, and then any number of Input and of Output.
	Run
)

// Request has the arguments of all calls.
type Request struct {
	Tree  files.Tree
	Scope files.Scope
	// Since is the version of the listing that fr has, or "".
	Since string
	// Seen is the highest count of the volume's changes that fr has heard of.
	Seen    uint64
	Changes []files.Change
	// Name is for Lock and Rename, and NewBase for Rename.
	Name, NewBase string
}

// Reply has the results of all calls.
type Reply struct {
	Problem string
	// Instance differs for each start of the container. User is the one whom the files belong to.
	Instance, User string
	// Version is "" if the helper does not know the listing that fr has. Changed is the difference from that.
	Version    string
	Changed    files.Listing
	Unreadable []string
	Outcomes   []files.Outcome
	// Taken means that git holds the lock.
	Taken bool
	// Count is that of the volume's changes, with those of this call. WentBack means that it is below Seen, and so nothing was listed.
	Count    uint64
	WentBack bool
}

// Start describes a process, as devc.Process does.
type Start struct {
	Args, Env, IfOrphaned []string
	User                  string
	HasInput, HasTerminal bool
	Size                  devc.Size
}

// Input is some of a process's stdin, its end, or a new size of its terminal.
type Input struct {
	Data []byte
	End  bool
	Size devc.Size
}

// Output is some of a process's stdout or stderr, or its end.
type Output struct {
	Stdout, Stderr []byte
	Ended          bool
	Code           int
	// Problem says why it could not be started.
	Problem string
}

// Settings returns those of both ends. Only fr gives up on a silent peer, since it may itself be suspended for any time.
func Settings(isHelper bool) *yamux.Config {
	settings := yamux.DefaultConfig()
	settings.LogOutput, settings.MaxStreamWindowSize, settings.StreamCloseTimeout = io.Discard, 1<<20, 0
	settings.EnableKeepAlive, settings.KeepAliveInterval, settings.ConnectionWriteTimeout = !isHelper, 3*time.Second, 15*time.Second
	if isHelper {
		settings.ConnectionWriteTimeout = 365 * 24 * time.Hour
	}
	return settings
}

// largestValue has room for the listing of a few million files.
const largestValue = 512 << 20

// Wire is a files.Wire on a stream.
type Wire struct {
	encoder *gob.Encoder
	decoder *gob.Decoder
	limit   *io.LimitedReader
	// flushers hold what was put, the outermost first.
	flushers []interface{ Flush() error }
	// pending means that something was put since the last Flush.
	pending bool
}

// NewWire returns the wire for one call. A process's streams are not compressed, since that would slow them on a fast network.
func NewWire(stream io.ReadWriter, call Call) *Wire {
	buffered := bufio.NewWriterSize(stream, 64<<10)
	w := &Wire{encoder: gob.NewEncoder(buffered), limit: &io.LimitedReader{R: stream}, flushers: []interface{ Flush() error }{buffered}}
	if call == Scan || call == Send || call == Receive {
		packer, _ := flate.NewWriter(buffered, flate.BestSpeed) // the level is valid
		w.encoder, w.limit.R = gob.NewEncoder(packer), flate.NewReader(stream)
		w.flushers = []interface{ Flush() error }{packer, buffered}
	}
	w.decoder = gob.NewDecoder(w.limit)
	return w
}

// Put adds a value to those that Flush sends.
func (w *Wire) Put(value any) error {
	w.pending = true
	return w.encoder.Encode(value)
}

// Flush sends all that was put.
func (w *Wire) Flush() error {
	if !w.pending {
		return nil
	}
	w.pending = false
	for _, holder := range w.flushers {
		if err := holder.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// Tell sends one value at once.
func (w *Wire) Tell(value any) error {
	if err := w.Put(value); err != nil {
		return err
	}
	return w.Flush()
}

// Get calls Flush, and then Listen.
func (w *Wire) Get(pointer any) error {
	if err := w.Flush(); err != nil {
		return err
	}
	return w.Listen(pointer)
}

// Listen reads the next value. Another goroutine may be sending meanwhile.
func (w *Wire) Listen(pointer any) error {
	w.limit.N = largestValue
	return w.decoder.Decode(pointer)
}

// InPodVariable is set in fr's pods, and nowhere else does the helper end other processes.
const InPodVariable = "FR_POD"

const (
	// OwnFolder is fr's part of a pod's volume.
	OwnFolder = "/fr-pod"
	// VolumeFile has a word that no other volume has.
	VolumeFile = OwnFolder + "/volume"
	// CountFile counts the changes that fr has found on the volume, or made to it.
	CountFile files.Counter = OwnFolder + "/count"
	// BareWorktree shows the worktree without the volumes that are mounted in it, if there are any.
	BareWorktree = OwnFolder + "/worktree"
)

// Replaced is what the helper says if its container or its volume is not the one that fr knows.
const Replaced = "the pod has been replaced"

// NoUser is what the helper says, with a name, if it can't find the user that it is to become.
const NoUser = "the image has no user "
