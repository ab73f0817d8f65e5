package recovery

import (
	"cmp"
	"context"
	"slices"

	"fr/cmd/internal/recovery/apply"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

// MergeOptions are the options of Manager.Merge.
type MergeOptions struct {
	// ThreeWay merges even though the source has changed, as long as the changes don't conflict.
	ThreeWay bool
	DryRun   bool
}

// Merge lists the changes that were written to a source, or that would be in a dry run.
type Merge struct {
	ID      string   `json:"id"`
	Source  string   `json:"source"`
	Changes []Change `json:"changes"`
}

// Merge writes the result to the source's working tree, either completely or not at all.
func (m Manager) Merge(ctx context.Context, id string, options MergeOptions) (merge Merge, err error) {
	err = m.withOpenRecovery(ctx, id, func(r *recovery) error {
		now, err := r.storeResult(ctx)
		if err != nil {
			return err
		}
		change, err := r.merge(ctx, now, options)
		if err != nil {
			return err
		}
		merge = Merge{ID: r.ID, Source: r.Source, Changes: []Change{}}
		for _, step := range change.Steps {
			merge.Changes = append(merge.Changes, Change{Path: step.Path, Kind: kindOf(cmp.Or(step.Before, step.Indexed), step.After)})
		}
		if r.Head != r.Record.Base && r.Head != "" {
			m.Log.Noticef("a merge applies only file changes, not commits; the run's own commits end at %s", r.Head.Short())
		}
		if !options.DryRun {
			r.cleanUp(ctx, now.result.Files)
		}
		return nil
	})
	return merge, err
}

// merge plans the change to the source under the source's lock, and applies it unless this is a dry run.
func (r *recovery) merge(ctx context.Context, now outcome, options MergeOptions) (change apply.Change, err error) {
	source, err := r.sourceCheckout(ctx)
	if err != nil {
		return change, err
	}
	lock, err := lockSource(ctx, r.Operator, r.Source)
	if err != nil {
		return change, err
	}
	defer lock.Release()
	tree, err := openSourceTree(r.Record)
	if err != nil {
		return change, err
	}
	defer tree.Close()
	scan, err := snapshot.NewScan(ctx, source, now.baseline.Files)
	if err != nil {
		return change, err
	}
	current, err := scan.Read(ctx, tree)
	if err != nil {
		return change, err
	}

	wanted, content := now.result.Files, apply.Source{Store: r.Git.Store(), PermissionsFrom: r.tree}
	edited := snapshot.Differing(now.baseline.Files, current)
	if !options.ThreeWay {
		err = r.requireUnchangedSource(ctx, source, scan, edited)
	} else if len(edited) > 0 {
		var history *scratchHistory
		if history, err = r.openHistory(r.Result); err != nil {
			return change, err
		}
		defer history.Close()
		content.Store = history.Store()
		current, wanted, err = r.mergeThreeWay(ctx, history.History, now, tree, current)
	}
	if err == nil {
		err = r.refuseSparseDeletions(tree, current, wanted)
	}
	if err != nil {
		return change, err
	}

	change, obstacles, err := apply.Plan(ctx, tree, current, wanted)
	if len(obstacles) > 0 {
		return change, refusal.New(refusal.MergeBlocked,
			"merging recovery %s would destroy files in %s that no snapshot holds, such as ignored ones:", r.ID, r.Source).
			Listing(truncate(obstacles)...).Then("move them away and merge again, or run `fr recovery keep %s`", r.ID)
	}
	if err != nil || options.DryRun {
		return change, err
	}
	return change, r.applyMerge(ctx, lock, tree, change, content)
}

// requireUnchangedSource refuses if the source's files or index have changed since the baseline. edited lists the
// changed files, in order.
func (r *recovery) requireUnchangedSource(ctx context.Context, source gitops.Checkout, scan snapshot.Scan, edited []string) error {
	atStart, err := readIndexState(r.files.sourceIndex())
	if err != nil {
		return err
	}
	now, err := describeIndex(ctx, source, scan.Index)
	if err != nil {
		return err
	}
	stale := slices.Clone(edited)
	for _, name := range snapshot.Differing(atStart, now) {
		if _, listed := slices.BinarySearch(edited, name); !listed {
			stale = append(stale, name+" (in the index)")
		}
	}
	if len(stale) == 0 {
		return nil
	}
	return refusal.New(refusal.StaleMerge, "%s has changed since recovery %s started:", r.Source, r.ID).Listing(truncate(stale)...).
		Then("`fr recovery merge %[1]s --three-way` merges unless the changes conflict; "+
			"`fr recovery keep %[1]s` puts the result on a branch", r.ID)
}

// mergeThreeWay merges the source's changes with the run's, in the temporary repository of history. It returns the
// source's files as they were just stored there, and the merged files.
func (r *recovery) mergeThreeWay(
	ctx context.Context, history *gitops.History, now outcome, tree *snapshot.Folder, current snapshot.Files,
) (from, to snapshot.Files, err error) {
	ours, err := tree.Store(ctx, history.Store(), "refs/heads/source", now.baseline, current)
	if err != nil {
		return nil, nil, err
	}
	combined, conflicts, err := history.MergeTrees(ctx, ours.ID, now.result.ID)
	if err != nil {
		return nil, nil, err
	}
	if len(conflicts) > 0 {
		return nil, nil, refusal.New(refusal.MergeConflict, "recovery %s conflicts with what has changed in %s:", r.ID, r.Source).
			Listing(truncate(conflicts)...).Then("run `fr recovery keep %s`, and merge that branch with git", r.ID)
	}
	merged, err := snapshot.Load(ctx, history.Store(), combined)
	return ours.Files, merged.Files, err
}

// applyMerge applies the change to the source. Saving the record as Merged is the commit point: after any earlier
// failure, the change is reverted.
func (r *recovery) applyMerge(
	ctx context.Context, lock sourceLock, tree *snapshot.Folder, change apply.Change, content apply.Source,
) error {
	journal, err := apply.Prepare(ctx, r.files.journal(), tree, change)
	if err == nil {
		err = lock.writeIntent(r.ID)
	}
	if err == nil {
		err = journal.Apply(ctx, tree, content)
	}
	if err == nil {
		err = r.close(Merged)
	}
	if _, revertErr := lock.resolveIntent(context.WithoutCancel(ctx)); revertErr != nil {
		if err != nil {
			r.Log.Warnf("the merge failed: %v", err)
		}
		return revertErr
	}
	if err != nil {
		return refusal.New(refusal.Failed, "recovery %s could not be merged, and %s is as it was", r.ID, r.Source).Because(err).
			Then("check that the checkout is writable, that its disk has space and that nothing is editing it, "+
				"then run `fr recovery merge %s` again", r.ID)
	}
	return nil
}
