// Package running keeps a note of each command that fr starts for a worktree, so that the command can still be found, and ended,
// after that fr has been killed or has replaced itself with the command.
package running

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/term"

	"fr/runner"
	"fr/state"
)

// Variable is in the environment of a command on the host. Its value is the command's token.
const Variable = "FR_COMMAND"

const (
	// maxTitle is how many characters of a command line are noted.
	maxTitle = 60
	// maxNotes is how many notes may pile up before Begin clears those of the commands that have ended on the host.
	maxNotes = 64
)

// Notes is a folder with one file for each command. No container can reach it.
type Notes string

// In returns the notes of the worktree with that runtime folder.
func In(runtime state.Runtime) Notes { return Notes(runtime.File("commands")) }

// Note describes one command.
type Note struct {
	Version   int       `json:"version"`
	Token     string    `json:"token"`
	Title     string    `json:"title"`
	StartedAt time.Time `json:"started_at"`
	// Name is a job's name, and "" for any other command.
	Name string `json:"name,omitempty"`
	// Starter is the fr that started the command. If that fr replaced itself, it is the command.
	Starter runner.ProcessID `json:"starter"`
	// SharedStarter means that the starter runs other commands too, so ending this one must spare it.
	SharedStarter bool `json:"shared_starter,omitempty"`
	// Session is the one that a command on the host stays in, or nil if the command gets its own. Zero is an id too: that of a session
	// or a group whose leader is outside the namespace, as in a CI container.
	Session *int `json:"session,omitempty"`
	// Group is the process group of a command on a terminal, where a shell gives each job another. It is nil for any other command.
	Group *int `json:"group,omitempty"`
	// Namespace is the one in which those ids count.
	Namespace string `json:"namespace,omitempty"`
	// Container is the id of the container that the command runs in, or "". PID is its process there, once that is known.
	// That of a job includes its start time.
	Container string `json:"container,omitempty"`
	PID       string `json:"pid,omitempty"`
	// Leader is the first process of a job on the host, once that has started. It leads the job's session.
	Leader runner.ProcessID `json:"leader,omitzero"`

	notes Notes
}

// Begin notes a command that is about to start on the host, in fr's session.
func (n Notes) Begin(args []string) Note { return n.begin(args, func(*Note) {}) }

// BeginInOwnSession is like Begin, for a command that gets a session of its own.
func (n Notes) BeginInOwnSession(args []string) Note {
	return n.begin(args, func(note *Note) { note.Session, note.Group = nil, nil })
}

// BeginBesideOthers is like BeginInOwnSession, for one of several commands that this fr runs at once.
func (n Notes) BeginBesideOthers(args []string) Note {
	return n.begin(args, func(note *Note) { note.Session, note.Group, note.SharedStarter = nil, nil, true })
}

// BeginInContainer notes a command that is about to start in a container.
func (n Notes) BeginInContainer(container string, args []string) Note {
	return n.begin(args, func(note *Note) { note.Session, note.Group, note.Container = nil, nil, container })
}

// begin ignores failures, because a command must be able to start on a full disk. The workspace's hold still covers it.
func (n Notes) begin(args []string, adjust func(*Note)) Note {
	note := n.draft(args)
	adjust(&note)
	_ = note.write()
	return note
}

// draft returns a note that is not yet written, and makes room for it.
func (n Notes) draft(args []string) Note {
	self, _ := runner.Self()
	title := []rune(strings.Join(strings.Fields(strings.Join(args, " ")), " "))
	if len(title) > maxTitle {
		title = append(title[:maxTitle-1], '…')
	}
	note := Note{
		Version: state.Version, Token: rand.Text(), Title: string(title), StartedAt: time.Now().UTC(),
		Starter: self.ProcessID, Session: &self.Session, Namespace: runner.Namespace(), notes: n,
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		note.Group = &self.Group
	}
	if entries, err := os.ReadDir(string(n)); err != nil {
		_ = os.Mkdir(string(n), 0o700)
	} else if len(entries)%maxNotes == maxNotes-1 {
		_, _ = n.listOnHost()
	}
	return note
}

// Started adds the id of the command's process in its container.
func (n Note) Started(pid string) {
	n.PID = pid
	_ = n.write()
}

// write does not wait for the disk, since no command outlives a crash of the machine.
func (n Note) write() error {
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	if err := os.WriteFile(n.path()+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(n.path()+".new", n.path())
}

func (n Note) path() string { return filepath.Join(string(n.notes), n.Token+".json") }

// Env returns the NAME=value entry by which the processes of a command on the host are known.
func (n Note) Env() string { return Variable + "=" + n.Token }

// Forget deletes the note of a command that has ended.
func (n Note) Forget() {
	_ = os.Remove(n.path())
	if n.Name != "" {
		_ = os.Remove(n.endRequest())
	}
}

// ContainerStarts deletes the notes of the commands that ran in a container before it stopped. New processes will get their ids.
func (n Notes) ContainerStarts() { _, _ = n.List(func(Note) (bool, error) { return false, nil }) }
