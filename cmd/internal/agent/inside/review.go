package inside

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/state"
	"fr/state/safefs"
)

// This file keeps a harness on the host away from what an agent has written inside, until the operator approves. No list of files would
// do: besides its settings, a harness runs what its hooks, formatters and language servers name, and that may be any file.

// reviewFile is in the runtime folder of each workspace for which the operator has been asked.
const reviewFile = "inside-review.json"

type review struct {
	// Approved has the harnesses' settings as the operator last approved them, and Shown as a refusal last listed them. Each may be nil.
	Approved fingerprints `json:"approved"`
	Shown    fingerprints `json:"shown"`
}

// fingerprints maps each file to the digest of its content.
type fingerprints map[string]string

func readReview(w workspace.Workspace) (r review, exists bool, _ error) {
	r, err := state.ReadDocument[review](w.Runtime().File(reviewFile))
	if _, damaged := errors.AsType[*state.CorruptError](err); damaged || errors.Is(err, fs.ErrNotExist) {
		return review{}, damaged, nil
	}
	return r, true, err
}

func (r review) write(w workspace.Workspace) error {
	return state.WriteDocument(w.Runtime().File(reviewFile), r, 0o600)
}

// Review is the operator's say on starting a harness on the host.
type Review struct {
	Harness harness.Name
	// Yes approves. Retry is the command to run again with --yes.
	Yes   bool
	Retry string
}

// Check refuses to start it in a workspace where an agent runs inside, or has done so since the last approval. After an approval it still
// refuses a change to the harnesses' settings, which a process that the agent left behind could make.
func (v Review) Check(w workspace.Workspace) error {
	r, exists, err := readReview(w)
	own, ofBranch, markErr := w.Unreviewed()
	if err := errors.Join(err, markErr); err != nil || (!exists && !own && !ofBranch) {
		return err
	}
	for _, note := range session.AgentNotes(w.Runtime()) {
		if note.Inside && note.State != session.Gone {
			return refusal.New(refusal.Busy, "%s runs unattended in the container of %s, and %s on this machine would obey what it writes",
				note.Harness, w.Record.Branch, v.Harness).Then("add --inside, or wait until it has ended")
		}
	}
	now, before := settingsIn(w.Record.Worktree), r.Approved
	if before == nil {
		before = settingsIn(w.Record.RepoRoot)
	}
	changes := before.changesTo(now)
	switch changedMeanwhile := r.Shown != nil && !maps.Equal(r.Shown, now); {
	case !own && r.Approved != nil && len(changes) == 0:
		return nil
	case !v.Yes || changedMeanwhile:
		r.Shown = now
		if err := r.write(w); err != nil {
			return err
		}
		return v.refusal(w, changes)
	}
	w.Project.Log.Noticef("approved for a harness on this machine: what is in the worktree of %s", w.Record.Branch)
	for _, change := range changes {
		w.Project.Log.Detailf("%s", change)
	}
	return errors.Join(review{Approved: now}.write(w), w.MarkReviewed())
}

func (v Review) refusal(w workspace.Workspace, changes []string) error {
	refused := refusal.New(refusal.Unreviewed, "an agent has run unattended in %s, and %s would run on this machine what it left there",
		w.Record.Branch, v.Harness)
	if len(changes) > 0 {
		refused.Message += "; it reads these settings:"
	} else {
		refused.Details = []string{"no harness's settings have changed, but a hook or a formatter may run any file of the worktree"}
	}
	return refused.Listing(changes...).Then("add --inside; or ask the operator to read `%s` and any such settings and, if they agree, "+
		"to run: %s --yes", w.CommandLine("diff"), v.Retry)
}

// settingsIn reads the files of a checkout that configure any harness, whether or not git ignores them.
func settingsIn(checkout string) fingerprints {
	found := fingerprints{}
	for _, start := range harness.Collect(func(h harness.Harness) []string { return h.ProjectSettings }) {
		_ = filepath.WalkDir(filepath.Join(checkout, start), func(file string, entry fs.DirEntry, err error) error {
			name, _ := safefs.Within(checkout, file)
			switch {
			case safefs.IsAbsent(err):
			case err != nil:
				found[name] = "unreadable"
			case name == harness.Claude.WorktreesDir:
				return filepath.SkipDir
			case !entry.IsDir():
				target, _ := os.Readlink(file) // most are not links
				found[name] = target + safefs.DigestFile(file)
			}
			return nil
		})
	}
	return found
}

// changesTo lists the files that are new or changed. It names a package manager's folder only once.
func (f fingerprints) changesTo(now fingerprints) (changes []string) {
	for _, name := range slices.Sorted(maps.Keys(now)) {
		old, existed := f[name]
		if existed && old == now[name] {
			continue
		}
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			if filepath.Base(dir) == "node_modules" {
				name, existed = dir+"/", true
			}
		}
		changes = append(changes, map[bool]string{true: "changed  ", false: "new      "}[existed]+name)
	}
	return slices.Compact(changes)
}
