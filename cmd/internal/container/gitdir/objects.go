package gitdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"fr/gitops"
	"fr/runner"
)

var errRefused = errors.New("git refuses the objects")

// importer is the state of one round's import of objects.
type importer struct {
	quarantine *gitops.Quarantine
	// complete means that the quarantine has all of the container's objects, not only the recent ones.
	complete bool
	// vanished means that a file was deleted while the objects were being copied.
	vanished bool
	found    map[gitops.OID]gitops.Object
	// absent has the names that neither side has an object for.
	absent map[gitops.OID]bool
	// refused says why an object and its history did not enter the repository.
	refused map[gitops.OID]error
	// stateRefused means that the worktree's state or its index names such an object, so that neither may go to the host.
	stateRefused bool
}

func (i *importer) close() {
	if i.quarantine != nil {
		i.quarantine.Close()
	}
}

func (i *importer) isCommit(id gitops.OID) bool {
	return i.found[id].Type == gitops.CommitObject && i.refused[id] == nil
}

func (r *run) quarantine() (_ *gitops.Quarantine, err error) {
	if r.objects.quarantine == nil {
		r.objects.quarantine, err = r.repo.NewQuarantine(r.file(quarantineDir), r.ledger.Layout)
	}
	return r.objects.quarantine, err
}

// wanted is the objects that a round needs on the host.
type wanted struct {
	// required maps each object that must be sound to what names it.
	required map[gitops.OID]string
	// commits are those of the required ones that must be commits.
	commits []gitops.OID
	// optional are commits from reflogs, and state the objects, or words that may be, in the worktree's state.
	optional, state []gitops.OID
	// blobs are the new entries of index, which is nil unless it goes to the host.
	blobs []gitops.OID
	index *gitops.Index
}

func (r *run) listWanted(changes []*refChange, index indexChange) wanted {
	w := wanted{required: map[gitops.OID]string{}, optional: slices.Clone(r.detached)}
	for _, c := range changes {
		if id := c.inside.ID(); id != "" && (c.verdict == take || c.verdict == diverge) {
			w.required[id] = shortName(c.name)
			if strings.HasPrefix(c.name, headsPrefix) {
				w.commits = append(w.commits, id)
			}
		}
		for _, entry := range c.moves {
			w.optional = append(w.optional, entry.To)
		}
	}
	for _, tip := range privateTips(staying(changes), r.insideRefs.stash) {
		if !r.isPinned(tip.ID) {
			w.required[tip.ID] = cmp.Or(w.required[tip.ID], tip.Name)
		}
	}
	changed := r.changedInside()
	if id := r.insideCommit(); id != "" && (changed["HEAD"] != "" || r.ledger.Inside[r.insideState.head().Target()] != "") {
		w.required[id], w.commits = cmp.Or(w.required[id], "HEAD"), append(w.commits, id)
	}
	if w.state = changed.objects(); index.to == onHost {
		w.index, w.blobs = r.insideIndex.checked, blobsIn(r.changedEntries(index))
	}
	return w
}

func blobsIn(entries map[string][]gitops.IndexEntry) (blobs []gitops.OID) {
	for _, stages := range entries {
		for _, entry := range stages {
			if entry.Mode != gitops.ModeSubmodule {
				blobs = append(blobs, entry.ID)
			}
		}
	}
	return blobs
}

// importObjects brings into the repository the objects that the changes need. One that git refuses does not hold up the others.
func (r *run) importObjects(ctx context.Context, changes []*refChange, index indexChange) error {
	w := r.listWanted(changes, index)
	if (r.damage != "" && r.when != salvaging) || (len(w.required)+len(w.optional)+len(w.state)+len(w.blobs) == 0 && w.index == nil) {
		return nil
	}
	if err := errors.Join(r.copyLFS(), r.admit(ctx, w)); err != nil {
		return err
	}
	for id, name := range w.required {
		if r.objects.absent[id] {
			r.damage = name + " names an object that is missing"
		} else if err := r.objects.refused[id]; err != nil {
			r.problems = append(r.problems, fmt.Errorf("%w of %s: %w", errRefused, name, err))
		}
	}
	if r.objects.vanished && (r.damage != "" || len(r.problems) > 0) { // git was repacking
		r.damage, r.outdated = "", true
		return errors.New("the container's objects changed while they were being read")
	}
	if len(r.objects.refused) == 0 && !r.objects.stateRefused {
		r.ledger.ImportedAt = r.started
	}
	return nil
}

// admit fills in found, absent, refused and stateRefused.
func (r *run) admit(ctx context.Context, w wanted) error {
	const slack = 20 * time.Millisecond // file times lag behind the clock
	since := r.ledger.ImportedAt
	if !since.IsZero() {
		since = since.Add(-slack)
	}
	if err := r.stage(since); err != nil {
		return err
	}
	o, known := &r.objects, r.knownCommits()
	tips, err := r.lookUp(ctx, w)
	if err == nil && len(o.absent) == 0 && o.quarantine.Admit(ctx, tips, w.index, known) == nil {
		return nil
	}
	if err := r.stage(time.Time{}); err != nil {
		return err
	}
	if tips, err = r.lookUp(ctx, w); err != nil || o.quarantine.Admit(ctx, tips, w.index, known) == nil {
		return err
	}
	for _, id := range tips {
		if err := o.quarantine.Admit(ctx, []gitops.OID{id}, nil, known); err != nil {
			o.refused[id] = gitsWords(err)
		} else {
			known = append(known, id)
		}
	}
	for _, id := range append(w.state, r.insideCommit()) {
		if err := o.refused[o.found[id].ID]; err != nil && !o.stateRefused {
			o.stateRefused = true
			if w.required[id] == "" {
				r.problems = append(r.problems, fmt.Errorf("%w of the operation under way: %w", errRefused, err))
			}
		}
	}
	if w.index != nil && !o.stateRefused {
		if err := o.quarantine.Admit(ctx, nil, w.index, known); err != nil {
			o.stateRefused, r.problems = true, append(r.problems, fmt.Errorf("%w of the index: %w", errRefused, gitsWords(err)))
		}
	}
	return context.Cause(ctx)
}

// lookUp finds the wanted objects and checks their kinds. It returns those to walk from.
func (r *run) lookUp(ctx context.Context, w wanted) (tips []gitops.OID, err error) {
	o := &r.objects
	names := slices.Concat(slices.Sorted(maps.Keys(w.required)), w.optional, w.state)
	if o.found, err = o.quarantine.Find(ctx, slices.Concat(names, w.blobs)); err != nil {
		return nil, err
	}
	o.absent, o.refused = map[gitops.OID]bool{}, map[gitops.OID]error{}
	for _, id := range w.commits {
		if o.found[id].Type != gitops.CommitObject {
			o.refused[id] = fmt.Errorf("%s is not a commit", id.Short())
		}
	}
	for _, name := range names {
		if object, present := o.found[name]; !present {
			o.absent[name], o.refused[name] = true, cmp.Or(o.refused[name], fmt.Errorf("%s is missing", name.Short()))
		} else if o.refused[name] == nil {
			tips = append(tips, object.ID)
		}
	}
	o.stateRefused = o.refused[r.insideCommit()] != nil
	for _, id := range w.blobs {
		if object, present := o.found[id]; present && object.Type != gitops.BlobObject {
			o.stateRefused, r.damage = true, "its index names the wrong kind of object"
		}
	}
	slices.Sort(tips)
	return slices.Compact(tips), nil
}

// knownCommits returns commits that the repository has with all their history, and that are near the container's. The first is the host's
// HEAD.
func (r *run) knownCommits() []gitops.OID {
	host := r.hostRefs.Values
	known := []gitops.OID{r.hostCommit(), host[gitops.LocalRef(r.Branch)].ID()}
	if known[0] == "" {
		return nil
	}
	for name, value := range host {
		if r.ledger.Made[name] || name == r.hostRefs.Head || strings.HasPrefix(name, r.pinPrefix()) {
			known = append(known, value.ID())
		}
	}
	return slices.DeleteFunc(known, func(id gitops.OID) bool { return id == "" })
}

// gitsWords leaves out the command, whose paths are those of a temporary folder.
func gitsWords(err error) error {
	if failure, ok := errors.AsType[*runner.Failure](err); ok && failure.Output != "" {
		return errors.New(strings.TrimSpace(failure.Output))
	}
	return err
}
