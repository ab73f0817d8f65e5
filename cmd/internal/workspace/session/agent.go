package session

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"fr/runner"
	"fr/state"
)

// Activity is what an agent is doing.
type Activity string

// The activities. An agent is Waiting for a prompt, or for an answer to a question.
const (
	Working Activity = "working"
	Waiting Activity = "waiting"
	Gone    Activity = "gone"
)

// Agent is a harness that runs, or ran, in a workspace.
type Agent struct {
	Harness string `json:"harness"`
	// Session is the last one that was given a prompt, or "".
	Session string    `json:"session_id"`
	State   Activity  `json:"state"`
	Since   time.Time `json:"since"`
	// Inside means that the whole harness runs in the container. It has no hooks there, and so is never Waiting.
	Inside bool `json:"inside,omitempty"`
}

// AgentNote is the file that describes an Agent.
type AgentNote struct {
	Agent `json:"agent"`
	// Launched means that `fr run` started the harness. Process is then that fr, and otherwise the harness.
	Launched bool             `json:"launched"`
	Process  runner.ProcessID `json:"process"`
	// Namespace is the one in which Process counts.
	Namespace string `json:"namespace"`
	// Bound lists the sessions of a launched harness.
	Bound []string `json:"bound"`
	// ResumeFailed means that the harness was to resume an earlier session, which it may have deleted, and began none.
	ResumeFailed bool `json:"resume_failed"`
	// Subagents lists the worktrees that fr has made for the agent's subagents.
	Subagents []string `json:"subagents"`
}

// AgentFile is the path of an AgentNote.
type AgentFile string

// AgentIn returns the file of an agent in the workspace with that runtime folder. id is that of its `fr run`, or else of its session.
func AgentIn(runtime state.Runtime, id string) AgentFile {
	return AgentFile(runtime.File(filepath.Join("agents", id+".json")))
}

// Read returns the note.
func (f AgentFile) Read() (AgentNote, error) { return state.ReadDocument[AgentNote](string(f)) }

// Update changes the note. Unless create is set, it returns fs.ErrNotExist if there is none. change is called once without a lock, to find
// out whether there is anything to write, which before most of an agent's steps there is not.
func (f AgentFile) Update(ctx context.Context, create bool, change func(*AgentNote)) error {
	changed := func() (_ *AgentNote, err error) {
		old, err := f.Read()
		if err != nil && (!create || !errors.Is(err, fs.ErrNotExist)) {
			return nil, err
		}
		note := old
		if change(&note); reflect.DeepEqual(note, old) {
			return nil, nil
		}
		return &note, nil
	}
	if note, err := changed(); note == nil {
		return err
	}
	// This fails, and does not bring the runtime folder back, if the workspace has been removed.
	if err := os.Mkdir(filepath.Dir(string(f)), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	lock, err := state.LockFile(ctx, filepath.Join(filepath.Dir(string(f)), "lock"), "another hook of this workspace")
	if err != nil {
		return err
	}
	defer lock.Release()
	note, err := changed()
	if note == nil {
		return err
	}
	return state.WriteDocument(string(f), *note, 0o600)
}

// Set changes the state.
func (a *Agent) Set(activity Activity) {
	if a.State != activity {
		a.State, a.Since = activity, time.Now().UTC()
	}
}

// AgentNotes lists all of a workspace's agents, by the time of their last change. One whose process has ended is Gone.
func AgentNotes(runtime state.Runtime) (notes []AgentNote) {
	ids, _ := idsIn(runtime.File("agents")) // nothing is decided by an agent's state, so one that can't be read is left out
	for _, id := range ids {
		note, err := AgentIn(runtime, id).Read()
		if err != nil {
			continue
		}
		if note.Namespace == runner.Namespace() && !note.Process.IsAlive() {
			note.State = Gone
		}
		notes = append(notes, note)
	}
	slices.SortFunc(notes, func(a, b AgentNote) int { return a.Since.Compare(b.Since) })
	return notes
}

// Agents lists the agents that are in a workspace, or else the last one that was.
func Agents(runtime state.Runtime, record state.Record) []Agent {
	present, last := []Agent{}, []Agent{}
	for _, note := range AgentNotes(runtime) {
		note.Since = note.Since.Truncate(time.Second)
		if note.State != Gone && (note.Launched || record.Holds(note.Session)) {
			present = append(present, note.Agent)
		} else {
			note.State = Gone
			last = []Agent{note.Agent}
		}
	}
	if len(present) == 0 {
		return last
	}
	return present
}

// Launched names the harnesses that `fr run` is running in a workspace.
func Launched(runtime state.Runtime) (harnesses []string) {
	for _, note := range AgentNotes(runtime) {
		if note.Launched && note.State != Gone {
			harnesses = append(harnesses, note.Harness)
		}
	}
	return harnesses
}
