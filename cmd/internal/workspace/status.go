package workspace

import (
	"cmp"
	"context"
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
	"fr/devc"
	"fr/forge"
	"fr/gitops"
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
	// Services has the states of a compose profile's other containers.
	Services map[string]ContainerStatus `json:"services,omitempty"`
	// Dirty is nil when git could not tell.
	Dirty    *bool           `json:"dirty"`
	PR       *PRStatus       `json:"pr"`
	Sessions []state.Session `json:"sessions"`
	Ports    []ports.Lease   `json:"ports"`
	LastUsed time.Time       `json:"last_used,omitzero"`
	// Ahead and Behind compare the branch with origin's default one, as last fetched.
	Ahead     *int       `json:"ahead,omitempty"`
	Behind    *int       `json:"behind,omitempty"`
	Stats     *Stats     `json:"stats,omitempty"`
	PushCheck *PushCheck `json:"push_check,omitempty"`

	containerID string
}

// ContainerStatus is one of Docker's states, or one of these.
type ContainerStatus string

// The states that are fr's own words.
const (
	ContainerStopped ContainerStatus = "stopped"
	ContainerAbsent  ContainerStatus = "not running"
	ContainerUnknown ContainerStatus = "unknown (docker unreachable)"
	ContainerForeign ContainerStatus = "unknown (another fr home)"
	ContainerNone    ContainerStatus = "n/a (host)"
)

// PRUnknown is the state of a PR that could not be looked up.
const PRUnknown forge.State = "UNKNOWN"

// PRStatus is a branch's PR.
type PRStatus struct {
	Number   int         `json:"number,omitempty"`
	State    forge.State `json:"state"`
	URL      string      `json:"url"`
	MergedAt *time.Time  `json:"mergedAt"`
}

// Stats is a running container's use of resources.
type Stats struct {
	CPU           string `json:"cpu"`
	Memory        string `json:"mem"`
	MemoryPercent string `json:"mem_perc"`
}

// Extras are the parts of a status that cost more, and are left out unless asked for.
type Extras struct{ Divergence, Stats, PushCheck bool }

// Statuses describes workspaces, with one call to Docker in all and one lookup for each repository.
func Statuses(ctx context.Context, workspaces []Workspace, extras Extras) ([]Status, error) {
	rows := make([]Status, len(workspaces))
	if len(workspaces) == 0 {
		return rows, nil
	}
	if extras.Stats && !slices.ContainsFunc(workspaces, Workspace.hasContainer) {
		return nil, refusal.New(refusal.WrongMode, "--stats needs a container of fr's, and the %s mode has none", workspaces[0].Record.Mode()).Then("leave out --stats")
	}
	byProject := map[*repo.Project][]int{}
	for i, w := range workspaces {
		rows[i], byProject[w.Project] = w.recorded(), append(byProject[w.Project], i)
	}
	var asking conc.WaitGroup
	var dockerErr error
	asking.Go(func() { dockerErr = addContainers(ctx, workspaces, rows, extras) })
	asking.Go(func() {
		iter.Iterator[Status]{MaxGoroutines: 2 * runtime.NumCPU()}.ForEachIdx(rows, func(i int, row *Status) { row.Dirty = workspaces[i].dirty(ctx) })
	})
	for p, members := range byProject {
		asking.Go(func() { addUpstream(ctx, p, workspaces, rows, members, extras) })
	}
	asking.Wait()
	if extras.PushCheck {
		iter.ForEachIdx(rows, func(i int, row *Status) { row.PushCheck = workspaces[i].pushCheck(ctx, row.Container) })
	}
	return rows, cmp.Or(context.Cause(ctx), dockerErr)
}

func (w Workspace) hasContainer() bool { return w.Record.Mode().HasContainer() }

func (w Workspace) recorded() Status {
	r := w.Record
	exists, _ := safefs.Exists(r.Worktree)
	leases, err := ports.Held(w.Runtime())
	if err != nil {
		w.Project.Log.Warnf("the ports of %s are unknown: %v", r.Branch, err)
	}
	return Status{
		Repo: r.RepoRoot, Branch: r.Branch, Profile: r.Profile, Mode: r.Mode(), Worktree: r.Worktree, WorktreeExists: exists,
		Sessions: r.Sessions, Ports: append([]ports.Lease{}, leases...), LastUsed: w.LastUse().UTC().Truncate(time.Second),
	}
}

func (w Workspace) dirty(ctx context.Context) *bool {
	if w.CheckReady() != nil {
		return new(false)
	}
	checkout, err := w.Project.Checkout(ctx, w.Record)
	if err == nil && checkout.GitDir == "" {
		w.Project.Log.Warnf("git no longer knows the worktree of %s", w.Record.Branch)
		return nil
	}
	var changes []gitops.Change
	if err == nil {
		changes, err = checkout.Changes(ctx)
	}
	if err != nil {
		w.Project.Log.Warnf("can't tell whether %s is dirty: %s", w.Record.Branch, ui.OneLine(err))
		return nil
	}
	return new(len(changes) > 0)
}

// addContainers fails only when statistics were asked for and can't be had.
func addContainers(ctx context.Context, workspaces []Workspace, rows []Status, extras Extras) error {
	inventory := sync.OnceValues(func() (map[string]container.Group, error) {
		return container.Inventory(ctx, workspaces[0].Project.Operator)
	})
	running := map[string]*Status{}
	for i, w := range workspaces {
		w.mode().inspect(&rows[i], inventory)
		if rows[i].Container == ContainerStatus(devc.Running) {
			running[rows[i].containerID] = &rows[i]
		}
	}
	if !extras.Stats {
		return nil
	}
	usages, err := workspaces[0].Project.Engine.Stats(ctx, slices.Collect(maps.Keys(running))...)
	for _, usage := range usages {
		if row := running[usage.ID]; row != nil {
			row.Stats = &Stats{CPU: usage.CPU, Memory: usage.Memory, MemoryPercent: usage.MemoryPercent}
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

// addUpstream fills in the rows of one repository, which members lists.
func addUpstream(ctx context.Context, p *repo.Project, workspaces []Workspace, rows []Status, members []int, extras Extras) {
	var branches []string
	for _, i := range members {
		branches = append(branches, rows[i].Branch)
	}
	view := upstream.Of(ctx, p, branches...)
	var warning sync.Once
	iter.ForEach(members, func(i *int) {
		row := &rows[*i]
		switch pr, err := view.PR(ctx, workspaces[*i].Record); {
		case err != nil:
			row.PR = &PRStatus{State: PRUnknown}
			warning.Do(func() { p.Log.Warnf("the PRs of %s are unknown: %s", repo.Name(row.Repo), ui.OneLine(err)) })
		case pr != nil:
			if row.PR = (&PRStatus{Number: pr.Number, State: pr.State, URL: pr.URL}); pr.State == forge.Merged {
				row.PR.MergedAt = new(pr.EndedAt.UTC())
			}
		}
		if extras.Divergence {
			row.Ahead, row.Behind = divergence(ctx, p.Git, view, row.Branch)
		}
	})
}

// divergence is nil when there is nothing to compare, or git can't.
func divergence(ctx context.Context, repo *gitops.Repo, view *upstream.Lookup, branchName string) (ahead, behind *int) {
	known, err := view.Branches()
	_, trunk := known.DefaultAmong(known.Origin)
	if err != nil || known.Local[branchName] == "" || trunk == "" {
		return nil, nil
	}
	ours, theirs, err := repo.Divergence(ctx, known.Local[branchName], trunk)
	if err != nil {
		return nil, nil
	}
	return &ours, &theirs
}
