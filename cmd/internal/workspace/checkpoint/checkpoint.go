// Package checkpoint records the state of a workspace, and puts it back: HEAD, the index, an unfinished merge or rebase, and the bytes and
// permissions of every file that git does not ignore.
//
// A checkpoint is stored as its differences from the commit that was checked out. Those are in the runtime folder, where no container can
// reach them, and a pin in the repository keeps that commit from `git gc`.
package checkpoint

import (
	"slices"
	"strconv"
	"time"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

// ID is the number of a checkpoint. It counts up from 1 in each workspace, and is never reused.
type ID int

func (id ID) String() string { return strconv.Itoa(int(id)) }

// Kind says why a checkpoint was taken.
type Kind string

// The kinds.
const (
	Manual Kind = "manual"
	// BeforeUndo is the state that an undo replaced.
	BeforeUndo Kind = "undo"
	// Turn is the start of an agent, or of one of its turns.
	Turn       Kind = "turn"
	BeforeSync Kind = "sync"
	Timer      Kind = "timer"
)

// isAutomatic is false for the kinds that a user asked for. Those have no limit on their size, and are kept longer.
func (k Kind) isAutomatic() bool { return k != Manual && k != BeforeUndo }

// Checkpoint describes one recorded state.
type Checkpoint struct {
	ID      ID        `json:"id"`
	Kind    Kind      `json:"kind"`
	Message string    `json:"message"`
	TakenAt time.Time `json:"taken_at"`
	// Branch is the one that was checked out, or "" for a detached HEAD. Commit is "" on a branch without commits.
	Branch string     `json:"branch"`
	Commit gitops.OID `json:"commit"`
	// Uncommitted counts the paths whose file or index entry differed from that commit.
	Uncommitted int `json:"uncommitted"`
	// LeftOut lists the files that were too large or unreadable.
	LeftOut []snapshot.Name `json:"left_out"`
}

// record is the file of a Checkpoint.
type record struct {
	Version int `json:"version"`
	Checkpoint
	// Contents is the blob of its contents. Equal states have the same one.
	Contents gitops.OID `json:"contents"`
	// ParentSHA is that of the workspace's record, which describes the branch as it was then.
	ParentSHA string `json:"parent_sha,omitempty"`
	// Foreign means that it came from the rescue of another branch's workspace.
	Foreign bool `json:"foreign,omitempty"`
}

// List returns a workspace's checkpoints, the newest first.
func (s Store) List() ([]Checkpoint, error) {
	records, err := s.records()
	list := []Checkpoint{}
	for _, r := range slices.Backward(records) {
		list = append(list, r.Checkpoint)
	}
	s.warnOfUnfinishedUndo()
	return list, err
}

func (s Store) refuseMissing(format string, args ...any) error {
	return refusal.New(refusal.NoCheckpoint, format, args...).Then("see `%s`", s.CommandLine("checkpoint", "list"))
}
