package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/running"
)

// This file has what a job needs of its workspace. The job package starts keepers, and stores the logs and the results.

const (
	// keeperPatience is how long a keeper may take to end its job and itself.
	keeperPatience = 3 * running.JobGrace
	// endRequestPoll is how often a keeper looks whether it is asked to end its job.
	endRequestPoll = 100 * time.Millisecond
)

func (w Workspace) notes() running.Notes { return running.In(w.Runtime()) }

// Jobs lists the jobs that are running.
func (w Workspace) Jobs(ctx context.Context) ([]running.Command, error) {
	commands, err := w.Commands(ctx)
	return slices.DeleteFunc(commands, func(command running.Command) bool { return !command.IsJob() }), err
}

// RunningJob returns the job of that name, and reports whether it is running.
func (w Workspace) RunningJob(ctx context.Context, name string) (running.Command, bool, error) {
	jobs, err := w.Jobs(ctx)
	i := slices.IndexFunc(jobs, func(job running.Command) bool { return job.Name == name })
	if i < 0 {
		return running.Command{}, false, err
	}
	return jobs[i], true, nil
}

// PrepareJob resumes the container, and fails if the command could not start. It returns the command for RunJob, which may then be
// called from any folder.
func (w Workspace) PrepareJob(ctx context.Context, command Command) (Command, error) {
	if err := CheckEnv(command.Env); err != nil {
		return command, err
	}
	hold, err := w.acquireHold(ctx)
	if err != nil {
		return command, err
	}
	defer hold.Release()
	command.Dir = w.workdir(command.Dir)
	err = w.mode().checkStartable(ctx, command)
	command.RefreshEnv = false
	return command, err
}

// BeginJob claims a name for the job that this process will run, or returns running.ErrNameTaken. The job's note then takes the place of
// the workspace's hold, so that a removal can tell a job from a command that someone waits for.
func (w Workspace) BeginJob(ctx context.Context, name string, args []string) (*running.Job, error) {
	hold, err := w.acquireHold(ctx)
	if err != nil {
		return nil, err
	}
	defer hold.Release()
	return w.notes().BeginJob(ctx, name, args, func() (bool, error) {
		_, runs, err := w.RunningJob(ctx, name)
		return runs, err
	})
}

// RunJob runs command.Job until it exits or is asked to end, and returns its exit code. Its stdout and stderr both go to out. What the
// command leaves running in its session is ended with it.
func (w Workspace) RunJob(ctx context.Context, command Command, out io.Writer) (int, error) {
	job, lasting := command.Job, context.WithoutCancel(ctx)
	defer func() {
		_ = w.SyncGitQuietly(lasting) // the next command reports a failure
		_ = w.Runtime().Touch()       // a failure only makes the workspace look idle for longer
	}()
	return withOutput(command, out, nil, func(command Command) (int, error) {
		starting, abort := context.WithCancel(ctx)
		defer abort()
		exited := make(chan struct{})
		var ending conc.WaitGroup
		ending.Go(func() { w.endWhenDue(lasting, job, abort, exited) })
		defer ending.Wait()
		defer close(exited)
		return w.mode().exec(starting, command, nil)
	})
}

// endWhenDue ends a job's processes on request, and those that are left once its command has exited. abort keeps a command that has not
// yet started from starting.
func (w Workspace) endWhenDue(ctx context.Context, job *running.Job, abort func(), exited <-chan struct{}) {
	var failure error
	for last := false; !last; {
		select {
		case <-exited:
			last = true
		case <-time.After(endRequestPoll):
		}
		note := job.Note()
		if note.IsEndRequested() {
			abort()
			failure = w.mode().jobTree(note, running.WholeTree).End(ctx)
		} else if last {
			failure = w.mode().jobTree(note, running.OwnSession).End(ctx)
		}
	}
	if failure != nil {
		w.Project.Log.Warnf("some of the job's processes may be left: %s", ui.OneLine(failure))
	}
}

// HasProcesses reports whether any process of a job is left. If that is unknown, it says yes.
func (w Workspace) HasProcesses(ctx context.Context, note running.Note) bool {
	found, err := w.mode().jobTree(note, running.OwnSession)(ctx, 0)
	return found || err != nil
}

// EndJob ends a job, and waits for its keeper to store the result. If the keeper is gone or does not answer, it does the keeper's work.
func (w Workspace) EndJob(ctx context.Context, job running.Command) error {
	note := job.Note()
	if !job.Orphaned && note.RequestEnd() == nil {
		note.AwaitKeeper(ctx, keeperPatience)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	jobs, err := w.Jobs(ctx)
	i := slices.IndexFunc(jobs, func(left running.Command) bool { return left.Note().Token == note.Token })
	if i >= 0 {
		err = w.endWithoutKeeper(ctx, jobs[i].Note())
	}
	if err != nil {
		return refusal.New(refusal.ToolFailed, "the job %s of %s could not be ended", job.Name, w.Record.Branch).Because(err).
			Then("run the command again; `%s` ends everything that runs in the workspace", w.CommandLine("stop"))
	}
	return nil
}

func (w Workspace) endWithoutKeeper(ctx context.Context, note running.Note) error {
	if err := w.mode().jobTree(note, running.WholeTree).End(ctx); err != nil {
		return err
	}
	if !note.AwaitKeeper(ctx, running.JobGrace) {
		note.Starter.Signal(syscall.SIGKILL)
	}
	if !note.AwaitKeeper(ctx, running.JobGrace) {
		return errors.Join(fmt.Errorf("its keeper, process %d, does not end", note.Starter.PID), context.Cause(ctx))
	}
	note.Forget()
	return nil
}

// endJobs ends the jobs and names them, and reports whether there were any. It spares the one that this fr is a part of.
func (w Workspace) endJobs(ctx context.Context) (bool, error) {
	jobs, listErr := w.Jobs(ctx)
	jobs = slices.DeleteFunc(jobs, running.Command.IsCaller)
	failures := iter.Mapper[running.Command, error]{MaxGoroutines: len(jobs)}.Map(jobs, func(job *running.Command) error {
		return w.EndJob(ctx, *job)
	})
	for i, job := range jobs {
		if failures[i] == nil {
			w.Project.Log.Noticef("ended %s", job)
		}
	}
	return len(jobs) > 0, errors.Join(append(failures, listErr)...)
}

// nameJobsThatEnd returns the function to call after a change to the container. It names the jobs that did not survive the change.
func (w Workspace) nameJobsThatEnd(ctx context.Context) func() {
	jobs, _ := w.Jobs(ctx) // the change itself reports an engine that does not answer
	return func() {
		for _, job := range jobs {
			if !w.HasProcesses(ctx, job.Note()) && job.Note().AwaitKeeper(ctx, keeperPatience) {
				w.Project.Log.Noticef("ended %s", job)
			}
		}
	}
}
