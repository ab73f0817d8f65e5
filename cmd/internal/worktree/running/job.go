package running

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// ErrNameTaken means that another job has the name.
var ErrNameTaken = errors.New("a job of that name is running")

// claimPatience is how long a new job waits for the keeper of an earlier one to let go of the name.
const claimPatience = 2 * time.Second

// Job is the note of a job, in the hands of its keeper: the fr process that runs the job, writes its log, and ends with it. The note's
// Starter is that keeper. It is safe for concurrent use.
type Job struct {
	name    *state.Lock
	started chan struct{}

	mu   sync.Mutex
	note Note
}

// BeginJob claims a name, and notes the job that this process is about to run under it. While it has the name, it calls isLeftRunning
// to ask about an earlier job whose keeper was killed.
func (n Notes) BeginJob(ctx context.Context, name string, args []string, isLeftRunning func() (bool, error)) (*Job, error) {
	patient, cancel := context.WithTimeout(ctx, claimPatience)
	defer cancel()
	lock, err := state.LockFile(patient, n.nameLock(name), "the job "+name+" to end")
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrNameTaken
	} else if err != nil {
		return nil, err
	}
	taken, err := isLeftRunning()
	if err == nil && taken {
		err = ErrNameTaken
	}
	note := n.draft(args)
	note.Name, note.Session, note.Group = name, nil, nil
	if err == nil {
		err = note.write() // a job has no hold on its workspace, so only the note protects it
	}
	if err != nil {
		lock.Release()
		return nil, err
	}
	return &Job{name: lock, started: make(chan struct{}), note: note}, nil
}

// TryName takes the lock that a job's keeper holds on its name. It returns nil if a keeper has it.
func (n Notes) TryName(name string) (*state.Lock, error) { return state.TryAcquire(n.nameLock(name)) }

func (n Notes) nameLock(name string) string { return filepath.Join(string(n)+"-locks", name) }

// Note returns the job's note as it is now.
func (j *Job) Note() Note {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.note
}

func (j *Job) update(change func(*Note)) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.note)
	return j.note.write()
}

// StartsIn notes the container in which the job is about to start.
func (j *Job) StartsIn(container string) (Note, error) {
	if err := j.update(func(note *Note) { note.Container = container }); err != nil {
		return Note{}, fmt.Errorf("note the job's container: %w", err)
	}
	return j.Note(), nil
}

// StartedInContainer notes the id of the job's first process in its container.
func (j *Job) StartedInContainer(pid string) { j.start(func(note *Note) { note.PID = pid }) }

// StartedOnHost notes the job's first process.
func (j *Job) StartedOnHost(leader runner.ProcessID) {
	j.start(func(note *Note) { note.Leader = leader })
}

func (j *Job) start(change func(*Note)) {
	_ = j.update(change) // without it, the processes are still found by their environment
	close(j.started)
}

// Started is closed once the job's command has started.
func (j *Job) Started() <-chan struct{} { return j.started }

// Finish deletes the note, and frees the name.
func (j *Job) Finish() {
	j.Note().Forget()
	j.name.Release()
}

// endRequest is the file that asks a job's keeper to end it. Unlike a signal, it reaches a keeper from another namespace too.
func (n Note) endRequest() string { return filepath.Join(string(n.notes), n.Token+".end") }

// RequestEnd asks the job's keeper to end the job.
func (n Note) RequestEnd() error { return os.WriteFile(n.endRequest(), nil, 0o600) }

// IsEndRequested reports whether RequestEnd was called.
func (n Note) IsEndRequested() bool {
	requested, _ := safefs.Exists(n.endRequest())
	return requested
}

// starterIsAlive reports whether the fr that started the command still runs. A keeper in another namespace is known by its lock.
func (n Note) starterIsAlive() bool {
	if n.Name == "" || n.Namespace == runner.Namespace() {
		return n.Starter.IsAlive()
	}
	lock, _ := n.notes.TryName(n.Name)
	if lock != nil {
		lock.Release()
	}
	return lock == nil
}

// AwaitKeeper waits for the job's keeper to end, and reports whether it did in time.
func (n Note) AwaitKeeper(ctx context.Context, patience time.Duration) bool {
	for deadline := time.Now().Add(patience); n.starterIsAlive(); time.Sleep(20 * time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}
