package inside

import (
	"context"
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
	"fr/gitops"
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
	// Commits are the agents' commits that the approval covers.
	Commits []gitops.OID `json:"commits"`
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
func (v Review) Check(ctx context.Context, w workspace.Workspace) error {
	r, exists, err := readReview(w)
	own, commits, markErr := w.Unreviewed(ctx)
	if err := errors.Join(err, markErr); err != nil || (!exists && !own && len(commits) == 0) {
		return err
	}
	for _, note := range session.AgentNotes(w.Runtime()) {
		if note.Inside && note.State != session.Gone {
			return refusal.New(refusal.Busy, "%s runs unattended in the container of %s, and %s on this machine would obey what it writes",
				note.Harness, w.Record.Branch, v.Harness).Then("add --inside, or wait until it has ended")
		}
	}
	if own && v.Yes { // what the agent has left running could write on after the approval
		w.Project.Log.Noticef("stopping what still runs in the container of %s", w.Record.Branch)
		if _, err := w.Stop(ctx); err != nil {
			return err
		}
	}
	isNew := func(commit gitops.OID) bool { return !slices.Contains(r.Commits, commit) }
	now, before := settingsIn(w.Record.Worktree), r.Approved
	if before == nil {
		before = settingsIn(w.Record.RepoRoot)
	}
	changes := before.changesTo(now)
	switch changedMeanwhile := r.Shown != nil && !maps.Equal(r.Shown, now); {
	case !own && r.Approved != nil && len(changes) == 0 && !slices.ContainsFunc(commits, isNew):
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
	return errors.Join(review{Approved: now, Commits: commits}.write(w), w.MarkReviewed(ctx, commits))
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
	for _, name := range harness.Collect(func(h harness.Harness) []string { return h.ProjectSettings }) {
		found.add(safefs.RealPath(checkout), name, map[string]bool{})
	}
	return found
}

// add adds a file, or all in a folder. It enters a linked folder once, and only within the checkout. seen has those that it has entered.
func (f fingerprints) add(checkout, name string, seen map[string]bool) {
	file := filepath.Join(checkout, name)
	info, err := os.Stat(file)
	target, _ := os.Readlink(file) // most are not links
	isFolder := err == nil && info.IsDir()
	if target != "" || (!isFolder && !safefs.IsAbsent(err)) {
		f[name] = target + safefs.DigestFile(file)
	}
	resolved := safefs.RealPath(file)
	if _, inside := safefs.Within(checkout, resolved); !isFolder || !inside || seen[resolved] || name == harness.Claude.WorktreesDir {
		return
	}
	seen[resolved] = true
	entries, err := os.ReadDir(file)
	if err != nil {
		f[name] = "unreadable"
	}
	for _, entry := range entries {
		f.add(checkout, filepath.Join(name, entry.Name()), seen)
	}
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
