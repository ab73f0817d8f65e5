// Package job runs commands that nobody types into: a job, which runs in the background under a name, and one command in many workspaces
// at once. Each job has a keeper, an fr process that writes the job's log, stores its result, and ends with it.
package job

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/worktree/running"
	"fr/runner"
	"fr/state"
)

const (
	maxName = 64
	// maxKept is how many jobs of a workspace keep their logs. Running jobs always do.
	maxKept = 20
)

var (
	validName  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)
	notInAName = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)
)

// Job is the latest run under a name.
type Job struct {
	Record
	Running bool `json:"running"`

	workspace workspace.Workspace
}

// Record is what a keeper stores about its job.
type Record struct {
	Name string `json:"name"`
	// ID tells this run from others of the same name.
	ID        string    `json:"id"`
	Title     string    `json:"command"`
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	// ExitCode is nil while the job runs, and if its keeper did not see it exit.
	ExitCode *int `json:"exit_code"`
	// Killed means that fr was asked to end it.
	Killed bool `json:"killed"`
}

// State completes a sentence that starts with the job's name.
func (j Job) State() string {
	switch {
	case j.Running:
		return "is running"
	case j.Killed:
		return "was killed"
	case j.ExitCode == nil:
		return "has ended, and its exit code is unknown"
	}
	return fmt.Sprint("exited with ", *j.ExitCode)
}

// CommandLine returns the shell-quoted command that applies a verb, such as logs, to the job.
func (j Job) CommandLine(verb string) string { return commandLine(j.workspace, verb, j.Name) }

func commandLine(w workspace.Workspace, verb, name string) string {
	return runner.Join("fr", verb, "-b", w.Record.Branch, name)
}

// Name returns a new job's name: the given one, or else one made from its program's.
func Name(given *string, program string) (string, error) {
	if given == nil {
		name := strings.TrimLeft(notInAName.ReplaceAllString(filepath.Base(program), "-"), "_.-")
		if name == "" {
			return "job", nil
		}
		return name[:min(len(name), maxName)], nil
	}
	if !validName.MatchString(*given) || len(*given) > maxName {
		return "", refusal.New(refusal.Usage, "%q can't be a job's name", *given).
			Then("use up to %d letters, digits, dots, dashes and underscores, and start with a letter or a digit", maxName)
	}
	return *given, nil
}

// folder holds a job's record and its log. It is in the runtime folder, where no container can write.
type folder string

func jobsFolder(w workspace.Workspace) string { return w.Runtime().File("jobs") }

func folderOf(w workspace.Workspace, name string) folder {
	return folder(filepath.Join(jobsFolder(w), name))
}

func (f folder) recordFile() string { return filepath.Join(string(f), "job.json") }

func (f folder) read() (Record, error) { return state.ReadDocument[Record](f.recordFile()) }

func (f folder) write(record Record) error { return state.WriteDocument(f.recordFile(), record, 0o600) }

// Names lists the workspace's jobs, running or not.
func Names(w workspace.Workspace) ([]string, error) {
	entries, err := os.ReadDir(jobsFolder(w))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

// Find returns the job of that name. If name is "", it returns the workspace's only job.
func Find(ctx context.Context, w workspace.Workspace, name string) (Job, error) {
	if err := w.CheckOwner(); err != nil {
		return Job{}, err
	}
	names, err := Names(w)
	switch branch := w.Record.Branch; {
	case err != nil:
		return Job{}, fmt.Errorf("list the jobs: %w", err)
	case !slices.Contains(names, name) && isBranch(w, name):
		return Job{}, refusal.New(refusal.NoJob, "%s is a branch, not a job", name).
			Then("name the workspace with `%s`", runner.Join("-b", name))
	case len(names) == 0:
		return Job{}, refusal.New(refusal.NoJob, "%s has no jobs", branch).
			Then("start one with `%s`", runner.Join("fr", "exec", "-b", branch, "-d", "--", "COMMAND"))
	case name == "" && len(names) == 1:
		return load(ctx, w, names[0])
	case name == "":
		return Job{}, refusal.New(refusal.Usage, "%s has %d jobs:", branch, len(names)).Listing(describe(ctx, w, names)...).
			Then("name one, as in `%s`", commandLine(w, "logs", names[0]))
	case !slices.Contains(names, name):
		return Job{}, refusal.New(refusal.NoJob, "%s has no job named %s; its jobs are:", branch, name).Listing(describe(ctx, w, names)...).
			Then("name one of those")
	}
	return load(ctx, w, name)
}

// isBranch reports whether name is the branch of a workspace, which most other commands take as their argument.
func isBranch(w workspace.Workspace, name string) bool {
	listing, _ := w.Project.Store.List() // without it, the refusal is only less precise
	return slices.ContainsFunc(listing.Records, func(record state.Record) bool { return record.Branch == name })
}

func describe(ctx context.Context, w workspace.Workspace, names []string) (lines []string) {
	for _, name := range names {
		if job, err := load(ctx, w, name); err == nil {
			name += " " + job.State()
		}
		lines = append(lines, name)
	}
	return lines
}

// load asks what runs before it reads the record, because a keeper stores the result before it stops counting as running.
func load(ctx context.Context, w workspace.Workspace, name string) (Job, error) {
	_, runs, askErr := w.RunningJob(ctx, name)
	record, err := folderOf(w, name).read()
	if errors.Is(err, fs.ErrNotExist) { // its keeper was killed as it began
		record, err = Record{Name: name}, nil
	}
	if askErr != nil && record.EndedAt.IsZero() {
		return Job{}, askErr
	}
	return Job{Record: record, Running: runs && record.EndedAt.IsZero(), workspace: w}, err
}

// Kill ends the job of that name, with all of its processes. It returns the job as it was before.
func Kill(ctx context.Context, w workspace.Workspace, name string) (Job, error) {
	if err := w.CheckOwner(); err != nil {
		return Job{}, err
	}
	command, runs, err := w.RunningJob(ctx, name)
	if err != nil {
		return Job{}, err
	} else if !runs {
		return Find(ctx, w, name)
	}
	return Job{Record: Record{Name: name}, Running: true, workspace: w}, w.EndJob(ctx, command)
}

// prune deletes the jobs that started first, if there are too many. It spares those that run.
func prune(ctx context.Context, w workspace.Workspace) {
	names, _ := Names(w) // the next job tries again
	started := map[string]time.Time{}
	for _, name := range names {
		record, _ := folderOf(w, name).read() // one without a record counts as the oldest
		started[name] = record.StartedAt
	}
	slices.SortFunc(names, func(a, b string) int { return started[a].Compare(started[b]) })
	for _, name := range names[:max(0, len(names)-maxKept)] {
		lock, _ := running.In(w.Runtime()).TryName(name)
		if lock == nil {
			continue
		}
		if _, runs, err := w.RunningJob(ctx, name); !runs && err == nil {
			_ = os.RemoveAll(string(folderOf(w, name)))
		}
		lock.Release()
	}
}
