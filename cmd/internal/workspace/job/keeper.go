package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/worktree/running"
)

// settleTime is how long a job must run to count as started. If it ends sooner, whoever started it is told how.
const settleTime = time.Second

// Keeper is the process that Start starts.
type Keeper struct {
	Name    string
	Command workspace.Command
	// Open finds the workspace.
	Open func() (workspace.Workspace, error)
	// Prepare, if it is set, returns the command to run in place of Command, which then only gives the job its title. finish is called
	// once that has ended.
	Prepare func(context.Context, workspace.Workspace) (command workspace.Command, finish func(), _ error)
	// Explain turns any error into a refusal.
	Explain func(error) *refusal.Error
	// In has the command's variables, and Out takes the reply.
	In  io.Reader
	Out io.Writer
}

// Run runs the job, and returns when it has ended.
func (k Keeper) Run(ctx context.Context) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // the fr that waits for the reply may be gone
	var once sync.Once
	send := func(answer reply) { once.Do(func() { _ = json.NewEncoder(k.Out).Encode(answer) }) }
	record, err := k.keep(ctx, func(record Record) { send(reply{Job: Job{Record: record, Running: true}}) })
	if err != nil {
		send(reply{Refusal: k.Explain(err)})
	}
	send(reply{Job: Job{Record: record}})
}

// keep calls settled once the job has run for settleTime.
func (k Keeper) keep(ctx context.Context, settled func(Record)) (Record, error) {
	env, err := io.ReadAll(k.In)
	if err != nil {
		return Record{}, fmt.Errorf("read the job's variables: %w", err)
	}
	k.Command.Env = strings.FieldsFunc(string(env), func(r rune) bool { return r == 0 })
	w, err := k.Open()
	if err != nil {
		return Record{}, err
	}
	secrets, err := w.SecretsToMask()
	if err != nil {
		return Record{}, err
	}
	k.Command.Job, err = w.BeginJob(ctx, k.Name, k.Command.Args)
	if errors.Is(err, running.ErrNameTaken) {
		return Record{}, nameTaken(w, k.Name)
	} else if err != nil {
		return Record{}, err
	}
	defer k.Command.Job.Finish()

	note, files := k.Command.Job.Note(), folderOf(w, k.Name)
	record := Record{Name: k.Name, ID: note.Token, Title: note.Title, StartedAt: note.StartedAt}
	log, err := files.begin(record)
	if err != nil {
		return Record{}, fmt.Errorf("create the job's log: %w", err)
	}
	prune(ctx, w)
	w.Project.Log = ui.New(log, false)
	masked := newMasker(log, secrets)
	go func(started Record) {
		<-k.Command.Job.Started()
		time.Sleep(settleTime)
		if w.HasProcesses(ctx, k.Command.Job.Note()) { // the keeper of a job that has exited may be busy for longer than that
			settled(started)
		}
	}(record)
	code, err := k.run(ctx, w, masked)

	record.EndedAt, record.Killed = time.Now().UTC(), note.IsEndRequested()
	if err == nil {
		record.ExitCode = &code
	} else if !record.Killed {
		w.Project.Log.Errorf("%s", ui.OneLine(err))
	}
	log.close()
	return record, errors.Join(err, files.write(record))
}

func (k Keeper) run(ctx context.Context, w workspace.Workspace, log *masker) (int, error) {
	command := k.Command
	if k.Prepare != nil {
		prepared, finish, err := k.Prepare(ctx, w)
		if err != nil {
			return 0, err
		}
		defer finish()
		command.Args, command.Env, command.Dir = prepared.Args, prepared.Env, prepared.Dir
	}
	defer log.flush()
	return w.RunJob(ctx, command, log)
}
