package gitdir

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// ledger is what fr remembers between syncs. Two parts that can be large have files of their own: the refs that the sides last agreed on,
// and the listing of the index. If any of it is lost, a difference counts as a change on both sides, and so both versions are kept.
type ledger struct {
	Access Access        `json:"access"`
	Layout gitops.Layout `json:"layout"`
	// Damage says why the folder is being replaced, until it has been.
	Damage string `json:"damage"`

	// Made has the branches and tags that the container created on the host.
	Made map[string]bool `json:"made"`
	// Inside has the refs whose value in the container is not the host's, and Stash is the stash's reflog.
	Inside refs   `json:"inside"`
	Stash  string `json:"stash"`
	// Dropped has the commits that the container has left behind, and that no reflog on the host holds, such as a deleted branch's.
	Dropped []gitops.Tip `json:"dropped"`
	// Logged has the digest of the last line of each branch's reflog that was carried to the host.
	Logged map[string]string `json:"logged"`
	// Seen has the digests of each part of the worktree's state, and of the index file, after it was last carried.
	Seen map[string]digests `json:"seen"`
	// PackedAt is when packed-refs in the container was written, as of the last sync that carried every ref.
	PackedAt time.Time `json:"packed_at"`
	// ImportedAt is when the last sync began that left no new object behind.
	ImportedAt time.Time `json:"imported_at"`
	Copies     copies    `json:"copies"`
}

// digests identifies the content of something on each side. The digest of something that is missing is "".
type digests struct {
	Host   string `json:"host"`
	Inside string `json:"inside"`
}

func (r *run) load() (err error) {
	r.ledger, err = state.ReadDocument[ledger](r.file(ledgerName))
	if _, damaged := errors.AsType[*state.CorruptError](err); damaged || errors.Is(err, fs.ErrNotExist) {
		r.ledger, r.ledgerLost, err = ledger{Access: Access{Root: r.Worktree.Dir}}, true, nil
	}
	r.savedLedger, _ = json.Marshal(r.ledger) // plain data can't fail
	if l := &r.ledger; l.Made == nil || l.Inside == nil || l.Logged == nil || l.Seen == nil {
		l.Made, l.Inside, l.Logged, l.Seen = map[string]bool{}, refs{}, map[string]string{}, map[string]digests{}
	}
	return err
}

// save stores what the sync has settled, and then forgets the journal.
func (r *run) save() error {
	if r.agreedChanged {
		// This changes with every commit, and its loss does no harm, so it does not wait for the disk.
		file := safefs.File{Data: []byte(r.agreed.format()), Mode: 0o600, Temporary: refsName + ".next", SkipSync: true}
		if err := file.Write(r.file(refsName)); err != nil {
			return err
		}
		r.agreedChanged = false
	}
	if now, _ := json.Marshal(r.ledger); !bytes.Equal(now, r.savedLedger) {
		if err := state.WriteDocument(r.file(ledgerName), r.ledger, 0o600); err != nil {
			return err
		}
		r.savedLedger = now
	}
	if r.keepJournal {
		return nil
	}
	return safefs.RemoveFile(r.file(journalName))
}

// side is one of the two git folders.
type side string

const (
	onHost      side = "host"
	inContainer side = "container"
)

// step is one write of a sync. It goes into the journal first. After a kill, a side that holds a step's value shows that the step was
// made, and so that the value is not a change of that side's own.
type step struct {
	To side
	// Name is that of a shared ref, or of a part of the worktree's state, or is indexName.
	Name string
	// Value is a ref's new value, or the digest of what is written.
	Value string
	// Source is the digest of a part on the side that it is copied from.
	Source string `json:",omitempty"`
	// Done is set in a second entry, after the write.
	Done bool `json:",omitempty"`
}

func (r *run) journal(steps ...step) error {
	var text bytes.Buffer
	for _, s := range steps {
		_ = json.NewEncoder(&text).Encode(s) // neither strings nor a buffer can fail
	}
	return appendTo(r.file(journalName), text.String())
}

func (r *run) journalDone(steps ...step) error {
	for i := range steps {
		steps[i].Done = true
	}
	return r.journal(steps...)
}

// interruptedSteps returns the journal of a sync that was killed.
func (r *run) interruptedSteps() []step {
	text, _ := os.ReadFile(r.file(journalName)) // usually there is none
	var steps []step
	for line := range bytes.Lines(text) {
		var s step
		if json.Unmarshal(line, &s) == nil {
			steps = append(steps, s)
		}
	}
	return steps
}

func appendTo(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
