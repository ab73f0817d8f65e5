package recovery

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/sourcegraph/conc/pool"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

// outcome is the current state of a recovery's worktree, together with the baseline that it started from.
type outcome struct {
	baseline, result snapshot.Commit
	worktree         gitops.Checkout
	scan             snapshot.Scan
	head             gitops.OID
	ignored          []string
	// included has the names that addIncluded copied.
	included map[string]bool
}

func (o outcome) changed() []string { return snapshot.Differing(o.baseline.Files, o.result.Files) }

// storeResult stores the worktree's files as the result, including any edits that were made during review.
func (r *recovery) storeResult(ctx context.Context) (outcome, error) {
	if err := r.requireRepository(); err != nil {
		return outcome{}, err
	}
	baseline, err := snapshot.Load(ctx, r.Git.Store(), r.Baseline)
	if err != nil {
		return outcome{}, err
	}
	return r.storeResultSince(ctx, baseline)
}

// storeResultSince is storeResult for a caller that has already loaded the baseline. It writes nothing if nothing has changed.
func (r *recovery) storeResultSince(ctx context.Context, baseline snapshot.Commit) (outcome, error) {
	worktree, err := r.openWorktree(ctx)
	if err != nil {
		return outcome{}, err
	}
	now, err := r.readWorktree(ctx, worktree, baseline)
	if err != nil {
		return now, fmt.Errorf("read the recovery's worktree: %w", err)
	}
	onDisk := now.result.Files
	now.result = baseline
	if r.Result != baseline.ID {
		if now.result, err = snapshot.Load(ctx, r.Git.Store(), r.Result); err != nil {
			return now, err
		}
	}
	if len(snapshot.Differing(now.result.Files, onDisk)) > 0 {
		if now.result, err = r.tree.Store(ctx, r.Git.Store(), r.ref(resultRef), baseline, onDisk); err != nil {
			return now, fmt.Errorf("store the result: %w", err)
		}
	}
	if err := r.savePermissions(now.result.Files); err != nil {
		return now, fmt.Errorf("store the result's file permissions: %w", err)
	}
	unchanged := now.head == r.Record.Base && len(now.changed()) == 0
	if now.head != r.Head {
		if err := r.setRefs(ctx, map[refName]gitops.OID{headRef: now.head}); err != nil {
			return now, err
		}
	} else if now.result.ID == r.Result && unchanged == r.Unchanged {
		return now, nil
	}
	r.Result, r.Head, r.Unchanged = now.result.ID, now.head, unchanged
	return now, r.save()
}

// readWorktree reads the worktree and stores nothing, so the result has no ID.
func (r *recovery) readWorktree(ctx context.Context, worktree gitops.Checkout, baseline snapshot.Commit) (outcome, error) {
	included, err := r.included()
	if err != nil {
		return outcome{}, err
	}
	now := outcome{baseline: baseline, worktree: worktree, included: included}
	work := pool.New().WithErrors().WithFirstError()
	work.Go(func() (err error) {
		now.head, err = worktree.Head(ctx)
		if now.head == r.Placeholder {
			now.head = ""
		}
		return err
	})
	work.Go(func() (err error) {
		if now.scan, err = snapshot.NewScan(ctx, worktree, baseline.Files); err == nil {
			now.result.Files, err = now.scan.Read(ctx, r.tree)
		}
		// The command may have changed the rules that ignored them.
		maps.DeleteFunc(now.result.Files, func(name string, _ gitops.Entry) bool { return included[name] })
		return err
	})
	work.Go(func() (err error) {
		now.ignored, err = worktree.Ignored(ctx)
		return err
	})
	err = work.Wait()
	return now, err
}

// outsideResult lists the ignored files and nested repositories that the worktree has and the result lacks. The name of
// a folder ends in a slash. Unchanged copies of the source's files are left out.
func (r *recovery) outsideResult(o outcome) []string {
	ignored := slices.DeleteFunc(r.withoutCopies(o.ignored, o.included), func(name string) bool { return o.result.Files[name].Exists() })
	names := append(nestedRepositories(o.worktree.Dir, o.scan), ignored...)
	slices.Sort(names)
	return slices.Compact(names)
}

// nestedRepositories lists the nested repositories, and the submodules that have files.
func nestedRepositories(dir string, scan snapshot.Scan) []string {
	names := slices.Clone(scan.Nested)
	for _, name := range scan.Submodules {
		if entries, _ := os.ReadDir(filepath.Join(dir, name)); len(entries) > 0 {
			names = append(names, name+"/")
		}
	}
	return names
}
