package review

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/recovery"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/checkpoint"
	"fr/state"
)

// forgeInterval is how long a Lister goes on using a forge's answer.
const forgeInterval = 30 * time.Second

// Lister makes listings. One that is used again and again asks the forge only now and then.
type Lister struct {
	Stats, Disk bool

	// asked has the last request to each repository's forge, by git folder.
	asked map[string]request
}

type request struct {
	lookup   *upstream.Lookup
	branches []string
	at       time.Time
}

// Workspaces returns a row for each workspace. Overlaps are looked for among all workspaces of the same repository, listed or not.
func (l *Lister) Workspaces(ctx context.Context, workspaces []workspace.Workspace) ([]Row, error) {
	rows := make([]Row, len(workspaces))
	byProject, lookups := map[*repo.Project][]*Row{}, map[*repo.Project]*upstream.Lookup{}
	for i, w := range workspaces {
		rows[i] = newRow(w)
		byProject[w.Project] = append(byProject[w.Project], &rows[i])
	}
	unlisted := map[*repo.Project][]*Row{}
	for p, listed := range byProject {
		lookups[p] = l.lookup(ctx, p, listed)
		var err error
		if unlisted[p], err = otherRows(ctx, p, listed); err != nil {
			return nil, err
		}
	}
	statuses, err := workspace.Statuses(ctx, workspaces, workspace.Extras{Stats: l.Stats, Lookups: lookups})
	if err != nil {
		return nil, err
	}
	for i := range rows {
		rows[i].Status = statuses[i]
	}
	var comparing conc.WaitGroup
	for p, listed := range byProject {
		comparing.Go(func() { compareAll(ctx, p, lookups[p], listed, unlisted[p]) })
	}
	comparing.Wait()
	iter.ForEach(rows, func(row *Row) { row.finish(ctx) })
	if l.Disk {
		for i, disk := range workspace.Disks(ctx, statuses) {
			rows[i].Disk = &disk
		}
	}
	return rows, context.Cause(ctx)
}

func newRow(w workspace.Workspace) Row {
	return Row{Kind: WorkspaceKind, Workspace: w, Unknown: []Unknown{}, Conflicts: []string{}, Overlaps: []Clash{}}
}

// lookup returns a Lookup with fresh branches. Its PRs are those of the last one, if that is recent and was for the same workspaces.
func (l *Lister) lookup(ctx context.Context, p *repo.Project, rows []*Row) *upstream.Lookup {
	var records []state.Record
	var branches []string
	for _, row := range rows {
		records, branches = append(records, row.Workspace.Record), append(branches, row.Workspace.Record.Branch)
	}
	lookup := upstream.WithFeedback(ctx, p, records...)
	if last := l.asked[p.Git.CommonDir]; time.Since(last.at) < forgeInterval && slices.Equal(last.branches, branches) {
		lookup.ReusePRs(last.lookup)
		return lookup
	}
	if l.asked == nil {
		l.asked = map[string]request{}
	}
	l.asked[p.Git.CommonDir] = request{lookup: lookup, branches: branches, at: time.Now()}
	return lookup
}

// otherRows returns rows, with nothing but their files, for the repository's workspaces that are not listed.
func otherRows(ctx context.Context, p *repo.Project, listed []*Row) ([]*Row, error) {
	stored, err := p.Store.List()
	isListed := map[string]bool{}
	for _, row := range listed {
		isListed[row.Workspace.Record.Branch] = true
	}
	others := slices.DeleteFunc(stored.Records, func(record state.Record) bool { return isListed[record.Branch] })
	return iter.Map(others, func(record *state.Record) *Row {
		row := newRow(workspace.Workspace{Project: p, Record: *record})
		row.Workspace.SyncGitIfNear(ctx)
		row.Seen.Files, row.Seen.FilesErr = row.Workspace.Files(ctx)
		return &row
	}), err
}

// finish adds what needs no comparison, and then the needs.
func (r *Row) finish(ctx context.Context) {
	r.URLs, r.Operation = urlsOf(r.Ports), r.Seen.Files.Operation
	setup, err := r.Workspace.Setup(ctx)
	r.Setup, r.staleProfile = setup.Failure, setup.StaleProfile
	r.doubt(err, SetupFailed, StaleProfile)
	r.undoUnfinished, err = checkpoint.Of(r.Workspace).HasUnfinishedUndo()
	r.doubt(err, UndoUnfinished)
	switch pr := r.Seen.PR; {
	case pr != nil && pr.FeedbackErr != nil:
		r.doubt(pr.FeedbackErr, CIFailed, ChangesRequested)
	case r.PR != nil && r.PR.State == workspace.PRUnknown:
		r.doubt(errors.New("the forge could not be asked"), CIFailed, ChangesRequested, Merged)
	}
	r.Needs = r.needs()
	for i, unknown := range r.Unknown {
		r.Unknown[i].Needs = slices.DeleteFunc(unknown.Needs, func(need Need) bool { return need != Overlap && r.has(need) })
	}
	r.Unknown = slices.DeleteFunc(r.Unknown, func(unknown Unknown) bool { return len(unknown.Needs) == 0 })
}

// Recoveries returns the open recoveries of a repository, or of all if p is nil, without the runs that changed nothing.
func Recoveries(ctx context.Context, operator repo.Operator, p *repo.Project) ([]Recovery, error) {
	stored, err := recovery.Stored(operator.Home)
	if err != nil {
		return nil, err
	}
	for _, unreadable := range stored.Unreadable {
		operator.Log.Warnf("%v", unreadable)
	}
	var repositories []string
	for _, record := range stored.Records {
		if dir := record.GitCommonDir; (p == nil || p.Git.CommonDir == dir) && !slices.Contains(repositories, dir) {
			repositories = append(repositories, dir)
		}
	}
	var rows []Recovery
	for _, dir := range repositories {
		waiting := stored.Waiting(dir)
		if len(waiting) == 0 {
			continue
		}
		root, _ := cmp.Or(p, operator.ProjectAt(dir)).Root(ctx) // it is the git folder if the repository is gone
		for _, summary := range waiting {
			rows = append(rows, Recovery{Kind: RecoveryKind, Repo: root, Summary: summary, Needs: []Need{}})
		}
	}
	return rows, nil
}
