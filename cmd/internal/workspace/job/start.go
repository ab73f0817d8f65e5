package job

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/worktree/running"
	"fr/runner"
)

// reply is what a keeper tells the fr that started it.
type reply struct {
	// Refusal says why there is no job.
	Refusal *refusal.Error `json:"refusal,omitempty"`
	Job     Job            `json:"job"`
}

// Start starts a job, and watches it for a moment. The job that it returns is not running if its command exited at once.
func Start(ctx context.Context, w workspace.Workspace, name string, command workspace.Command) (Job, error) {
	if _, runs, err := w.RunningJob(ctx, name); err != nil {
		return Job{}, err
	} else if runs {
		return Job{}, nameTaken(w, name)
	}
	command, err := w.PrepareJob(ctx, command)
	if err != nil {
		return Job{}, err
	}
	return StartKeeper(ctx, w, name, []string{"exec", "--name=" + name, "--workdir=" + command.Dir}, command)
}

// StartKeeper is Start without its checks. verb is the fr command, with its own flags, that runs a Keeper when it is given --keeper.
func StartKeeper(ctx context.Context, w workspace.Workspace, name string, verb []string, command workspace.Command) (Job, error) {
	self, err := os.Executable()
	if err != nil {
		return Job{}, fmt.Errorf("find fr's own program: %w", err)
	}
	flags := []string{"--keeper", "--branch=" + w.Record.Branch, "--repo=" + w.Record.Worktree, "--"}
	pipe, err := runner.DetachWithReply(ctx, runner.Command{
		Name: self, Args: slices.Concat(verb, flags, command.Args), Dir: "/",
		Env:   runner.Inherited().Without(running.Variable),         // the job is no part of a command that starts it
		Stdin: strings.NewReader(strings.Join(command.Env, "\x00")), // any user of the host can read a command line
	})
	if err != nil {
		return Job{}, err
	}
	defer func() { _ = pipe.Close() }()
	defer context.AfterFunc(ctx, func() { _ = pipe.Close() })()
	var answer reply
	if err := json.NewDecoder(pipe).Decode(&answer); err != nil {
		return Job{}, refusal.New(refusal.Failed, "the process that runs the job %s ended without saying whether it started", name).
			Then("see `%s`", commandLine(w, "logs", name))
	} else if answer.Refusal != nil {
		return Job{}, answer.Refusal
	}
	answer.Job.workspace = w
	return answer.Job, nil
}

func nameTaken(w workspace.Workspace, name string) error {
	return refusal.New(refusal.JobRunning, "%s is already running a job named %s", w.Record.Branch, name).
		Then("end it with `%s`, or choose another --name", commandLine(w, "kill", name))
}
