package workspace

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/container"
	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace/session"
	"fr/cmd/internal/worktree/running"
	"fr/devc"
	"fr/forge"
	"fr/gitops"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// Status is one workspace as it is now.
type Status struct {
	Repo           string          `json:"repo"`
	Branch         string          `json:"branch"`
	Profile        string          `json:"profile"`
	Mode           state.Mode      `json:"target"`
	Worktree       string          `json:"worktree"`
	WorktreeExists bool            `json:"worktree_exists"`
	Container      ContainerStatus `json:"container"`
	// Engine is the client of the engine that has the container.
	Engine string `json:"engine,omitempty"`
	// Cluster names the one that has the container, unless that is on this machine.
	Cluster string `json:"cluster,omitempty"`
	// ContainerName is what the engine calls the container in which commands run.
	ContainerName string `json:"container_name,omitempty"`
	// Services maps each sibling's Compose service name to its state. It has the proxy only if that is down while commands can run.
	Services map[string]ContainerStatus `json:"services,omitempty"`
	Network  Network                    `json:"network"`
	// Dirty is nil when git could not read the worktree.
	Dirty    *bool           `json:"dirty"`
	PR       *PRStatus       `json:"pr"`
	Sessions []state.Session `json:"sessions"`
	// Agents has those that are there, or else the last one that was.
	Agents []session.Agent `json:"agents"`
	Ports  []ports.Lease   `json:"ports"`
	// LastUsed counts edits and commits too.
	LastUsed time.Time `json:"last_used,omitzero"`
	// Running has the commands that fr started and that have not ended.
	Running []running.Command `json:"running"`
	// Ahead and Behind compare the branch with origin's default branch, as last fetched.
	Ahead     *int       `json:"ahead,omitempty"`
	Behind    *int       `json:"behind,omitempty"`
	Stats     *Stats     `json:"stats,omitempty"`
	PushCheck *PushCheck `json:"push_check,omitempty"`
	// Seen is for a caller that goes on to look closer.
	Seen Seen `json:"-"`

	workspace   Workspace
	containerID string
	engine      devc.Engine
}

// Seen is what a status was made from.
type Seen struct {
	Files Files
	// FilesErr says why Files is unknown.
	FilesErr error
	// PR is nil if there is none, or if it is unknown.
	PR *forge.PR
}

// ContainerStatus is one of Docker's container states, or one of the constants below.
type ContainerStatus string

// The states that fr reports in addition to Docker's.
const (
	ContainerStopped ContainerStatus = "stopped"
	ContainerAbsent  ContainerStatus = "not running"
	ContainerUnknown ContainerStatus = "unknown (docker unreachable)"
	ContainerForeign ContainerStatus = "unknown (another fr home)"
	ContainerNone    ContainerStatus = "n/a (host)"

	ContainerUnknownToPodman  ContainerStatus = "unknown (podman unreachable)"
	ContainerUnknownToCluster ContainerStatus = "unknown (cluster unreachable)"
	// ContainerPending is a pod that is to run, and does not.
	ContainerPending ContainerStatus = "pending"
	ContainerRunning                 = ContainerStatus(devc.Running)
)

// PRUnknown is the state of a PR that could not be looked up.
const PRUnknown forge.State = "UNKNOWN"

// PRStatus is a branch's PR.
type PRStatus struct {
	Number   int         `json:"number,omitempty"`
	State    forge.State `json:"state"`
	URL      string      `json:"url"`
	MergedAt *time.Time  `json:"mergedAt"`
	// Checks and Review are "" unless the PR is open and has some, and the Lookup asks for them.
	Checks forge.Checks `json:"checks,omitempty"`
	Review forge.Review `json:"review,omitempty"`
}

// Stats is a running container's use of resources.
type Stats struct {
	CPU           string `json:"cpu"`
	Memory        string `json:"mem"`
	MemoryPercent string `json:"mem_perc"`
}

// Extras selects the parts of a status that are slow to gather, and so are left out by default.
type Extras struct {
	Divergence, Stats, PushCheck bool
	// Lookups has the Lookup to use for a project, if the caller shares one.
	Lookups map[*repo.Project]*upstream.Lookup
}

// Statuses returns the status of each workspace. It lists the engine's containers once, and asks the forge once for
// each repository.
func Statuses(ctx context.Context, workspaces []Workspace, extras Extras) ([]Status, error) {
	rows := make([]Status, len(workspaces))
	if len(workspaces) == 0 {
		return rows, nil
	}
	if extras.Stats && !slices.ContainsFunc(workspaces, Workspace.hasContainer) {
		return nil, refusal.New(refusal.WrongMode, "--stats needs a container that fr manages, and the %s mode has none",
			workspaces[0].Record.Mode()).Then("leave out --stats")
	}
	iter.ForEach(workspaces, func(w *Workspace) { w.SyncGitIfNear(ctx) })
	byProject := map[*repo.Project][]*Status{}
	for i, w := range workspaces {
		rows[i] = w.recordedStatus()
		byProject[w.Project] = append(byProject[w.Project], &rows[i])
	}
	// Each goroutine sets different fields of the rows.
	var gathering conc.WaitGroup
	var engineErr error
	gathering.Go(func() { engineErr = addContainers(ctx, workspaces[0].Project.Operator, rows, extras) })
	gathering.Go(func() {
		iter.Iterator[Status]{MaxGoroutines: 2 * runtime.NumCPU()}.ForEach(rows, func(row *Status) {
			row.addCommands(ctx)
			row.addFiles(ctx)
		})
	})
	for p, projectRows := range byProject {
		gathering.Go(func() { addUpstream(ctx, p, projectRows, extras) })
		if shared := extras.Lookups[p]; shared != nil {
			gathering.Go(func() { _, _ = shared.Branches() }) // it keeps the answer, or the failure, for the caller
		}
	}
	gathering.Wait()
	if extras.PushCheck {
		iter.ForEach(rows, func(row *Status) { row.PushCheck = row.workspace.pushCheck(ctx, row.Container) })
	}
	return rows, cmp.Or(context.Cause(ctx), engineErr)
}

func (w Workspace) hasContainer() bool { return w.Record.Mode().HasContainer() }

// recordedStatus returns the parts of a status that can be read without running any tool.
func (w Workspace) recordedStatus() Status {
	r := w.Record
	exists, _ := safefs.Exists(r.Worktree)
	leases, err := ports.Held(w.Runtime())
	if err != nil {
		w.Project.Log.Warnf("the ports of %s are unknown: %v", r.Branch, err)
	}
	return Status{
		Repo: r.RepoRoot, Branch: r.Branch, Profile: r.Profile, Mode: r.Mode(), Worktree: r.Worktree, WorktreeExists: exists,
		Sessions: r.Sessions, Ports: append([]ports.Lease{}, leases...), LastUsed: w.LastUse().UTC().Truncate(time.Second),
		Agents: session.Agents(w.Runtime(), r), Network: w.Network(), Cluster: w.ClusterName(), workspace: w,
	}
}

// addFiles adds whether the worktree is dirty, and when it was edited. It warns if that is unknown.
func (s *Status) addFiles(ctx context.Context) {
	w := s.workspace
	files, err := w.Files(ctx)
	s.Seen.Files, s.Seen.FilesErr = files, err
	switch {
	case w.CheckReady() != nil:
		s.Dirty = new(false)
	case errors.Is(err, errUnregistered):
		w.Project.Log.Warnf("git no longer knows the worktree of %s", w.Record.Branch)
	case err != nil:
		w.Project.Log.Warnf("can't tell whether %s is dirty: %s", w.Record.Branch, ui.OneLine(err))
	default:
		s.Dirty, s.LastUsed = new(files.Dirty()), latest(s.LastUsed, lastEdit(files.Checkout, files.Loss)).UTC().Truncate(time.Second)
	}
}

// addCommands adds the running commands, and warns of each that nobody waits for.
func (s *Status) addCommands(ctx context.Context) {
	w := s.workspace
	commands, err := w.Commands(ctx)
	if err != nil {
		w.Project.Log.Warnf("%s: %s", w.Record.Branch, ui.OneLine(err))
	}
	s.Running = append([]running.Command{}, commands...)
	for _, command := range commands {
		if command.Orphaned && command.IsJob() {
			w.Project.Log.Warnf("the job %s of %s still runs, but its output is no longer logged; `%s` ends it",
				command.Name, w.Record.Branch, runner.Join("fr", "kill", "-b", w.Record.Branch, command.Name))
		} else if command.Orphaned {
			w.Project.Log.Warnf("%s is still running %s; `%s` ends it", w.Record.Branch, command, w.CommandLine("stop"))
		}
	}
}

// addContainers adds the state of the containers to each row. It fails only if statistics were requested and can't be
// read.
func addContainers(ctx context.Context, operator repo.Operator, rows []Status, extras Extras) (err error) {
	inventory := &container.Inventory{Operator: operator}
	started := map[devc.Engine]map[string]*Status{}
	for i := range rows {
		row := &rows[i]
		row.workspace.mode().inspect(ctx, row, inventory)
		if row.Container == ContainerRunning && extras.Stats && row.Cluster == "" {
			if started[row.engine] == nil {
				started[row.engine] = map[string]*Status{}
			}
			started[row.engine][row.containerID] = row
		}
	}
	for engine, byID := range started {
		usages, statsErr := engine.Stats(ctx, slices.Collect(maps.Keys(byID))...)
		err = cmp.Or(err, statsErr)
		for _, usage := range usages {
			if row := byID[usage.ID]; row != nil {
				row.Stats = &Stats{CPU: usage.CPU, Memory: usage.Memory, MemoryPercent: usage.MemoryPercent}
			}
		}
	}
	return err
}

func stateOf(c devc.Container) ContainerStatus {
	if c.State == devc.Exited {
		return ContainerStopped
	}
	return ContainerStatus(c.State)
}

// addUpstream adds the PR and, if requested, the divergence to the rows of one repository.
func addUpstream(ctx context.Context, p *repo.Project, rows []*Status, extras Extras) {
	var records []state.Record
	for _, row := range rows {
		records = append(records, row.workspace.Record)
	}
	lookup := cmp.Or(extras.Lookups[p], upstream.OfRecords(ctx, p, records...))
	var warning sync.Once
	iter.ForEachIdx(rows, func(i int, _ **Status) {
		row := rows[i]
		switch pr, err := lookup.PR(ctx, row.workspace.Record); {
		case err != nil:
			row.PR = &PRStatus{State: PRUnknown}
			warning.Do(func() { p.Log.Warnf("the PRs of %s are unknown: %s", repo.Name(row.Repo), ui.OneLine(err)) })
		case pr != nil:
			row.PR = &PRStatus{Number: pr.Number, State: pr.State, URL: pr.URL, Checks: pr.Checks, Review: pr.Review}
			row.Seen.PR = pr
			if pr.State == forge.Merged {
				row.PR.MergedAt = new(pr.EndedAt.UTC())
			}
		}
		if extras.Divergence {
			row.Ahead, row.Behind = divergence(ctx, p.Git, lookup, row.Branch)
		}
	})
}

// divergence counts the commits by which a branch is ahead of and behind the upstream's default branch. Both counts are nil
// if either branch is missing or git fails.
func divergence(ctx context.Context, repo *gitops.Repo, lookup *upstream.Lookup, branchName string) (ahead, behind *int) {
	known, err := lookup.Branches()
	defaultBranch := known.Default().Tip
	if err != nil || known.Local[branchName] == "" || defaultBranch == "" {
		return nil, nil
	}
	ours, theirs, err := repo.Divergence(ctx, known.Local[branchName], defaultBranch)
	if err != nil {
		return nil, nil
	}
	return &ours, &theirs
}
