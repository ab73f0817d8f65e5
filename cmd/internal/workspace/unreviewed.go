package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// This file remembers what agents have written while they ran unattended, until the operator approves it for a harness on the host. That is
// the workspace itself, and its commits, which outlive it and can be reached by any name.

// unreviewedFile is in the runtime folder of such a workspace.
const unreviewedFile = "unreviewed"

// unreviewedCommits is the stored list of one repository's.
type unreviewedCommits struct {
	Commits []gitops.OID `json:"commits"`
}

func (w Workspace) commitsFile() string {
	return filepath.Join(w.Project.Home.Config, "unreviewed", state.Digest(w.Project.Git.CommonDir)+".json")
}

// MarkUnreviewed notes that an agent is about to run inside.
func (w Workspace) MarkUnreviewed(ctx context.Context) error {
	if err := safefs.Touch(w.Runtime().File(unreviewedFile)); err != nil {
		return err
	}
	return w.markCommits(ctx, w)
}

// markCommits adds to the list the commits of those of some workspaces that are unreviewed: those on their branches, and on the branches
// and tags that their containers have made.
func (w Workspace) markCommits(ctx context.Context, all ...Workspace) (err error) {
	var made []gitops.OID
	var found bool
	for _, one := range all {
		unreviewed, unknown := safefs.Exists(one.Runtime().File(unreviewedFile))
		if err = errors.Join(err, unknown); unreviewed {
			refs := append(one.container().GitDir().MadeRefs(), gitops.LocalRef(one.Record.Branch))
			commits, listErr := w.unlanded(ctx, refs, gitops.OID(one.Record.BaseSHA))
			made, found, err = append(made, commits...), true, errors.Join(err, listErr)
		}
	}
	if err != nil || !found {
		return err
	}
	_, err = w.updateCommits(ctx, func(listed []gitops.OID) []gitops.OID { return append(listed, made...) })
	return err
}

// unlanded lists the commits of some refs that are neither on the default branch nor in the history of except.
func (w Workspace) unlanded(ctx context.Context, refs []string, except gitops.OID) ([]gitops.OID, error) {
	known, err := w.Project.Branches(ctx)
	if err != nil {
		return nil, err
	}
	_, local := known.DefaultAmong(known.Local)
	return w.Project.Git.CommitsOf(ctx, refs, except, cmp.Or(known.Default().Tip, local))
}

func (w Workspace) updateCommits(ctx context.Context, change func([]gitops.OID) []gitops.OID) ([]gitops.OID, error) {
	lock, err := state.LockFile(ctx, filepath.Join(w.Project.Home.Cache, "locks", "unreviewed"), "another fr to note an agent's commits")
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	before, err := state.ReadLargeDocument[unreviewedCommits](w.commitsFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	commits := slices.Compact(slices.Sorted(slices.Values(change(slices.Clone(before.Commits)))))
	if err == nil && slices.Equal(commits, before.Commits) {
		return commits, nil
	}
	return commits, state.WriteLargeDocument(w.commitsFile(), unreviewedCommits{commits}, 0o600)
}

// Unreviewed reports whether an agent has run inside the workspace since the last approval. commits are those on its branch that one has
// made, here or in any other workspace.
func (w Workspace) Unreviewed(ctx context.Context) (own bool, commits []gitops.OID, _ error) {
	own, err := safefs.Exists(w.Runtime().File(unreviewedFile))
	if hasList, unknown := safefs.Exists(w.commitsFile()); !hasList || err != nil {
		return own, nil, errors.Join(err, unknown)
	}
	all, err := List(w.Project)
	if err := errors.Join(err, w.markCommits(ctx, all...)); err != nil {
		return own, nil, err
	}
	listed, err := w.updateCommits(ctx, slices.Clip)
	commits, listErr := w.unlanded(ctx, []string{gitops.LocalRef(w.Record.Branch)}, "")
	return own, slices.DeleteFunc(commits, func(commit gitops.OID) bool {
		_, isListed := slices.BinarySearch(listed, commit)
		return !isListed
	}), errors.Join(err, listErr)
}

// MarkReviewed takes the mark off the workspace, and off some commits.
func (w Workspace) MarkReviewed(ctx context.Context, commits []gitops.OID) error {
	_, err := w.updateCommits(ctx, func(listed []gitops.OID) []gitops.OID {
		return slices.DeleteFunc(listed, func(commit gitops.OID) bool { return slices.Contains(commits, commit) })
	})
	return errors.Join(err, safefs.RemoveFile(w.Runtime().File(unreviewedFile)))
}
