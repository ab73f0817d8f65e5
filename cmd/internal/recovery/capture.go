package recovery

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/sourcegraph/conc/pool"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

// outcome is the worktree as it is now, beside what it started from.
type outcome struct {
	baseline, result snapshot.Commit
	worktree         gitops.Checkout
	scan             snapshot.Scan
	head             gitops.OID
	ignored          []string
}

func (o outcome) changed() []string { return snapshot.Differing(o.baseline.Files, o.result.Files) }

// capture stores the worktree's files as the result, with all edits made during review.
func (r *recovery) capture(ctx context.Context) (outcome, error) {
	if err := r.requireRepository(); err != nil {
		return outcome{}, err
	}
	baseline, err := snapshot.Load(ctx, r.Git.Store(), r.Baseline)
	if err != nil {
		return outcome{}, err
	}
	return r.captureSince(ctx, baseline)
}

func (r *recovery) captureSince(ctx context.Context, baseline snapshot.Commit) (outcome, error) {
	worktree, err := r.openWorktree(ctx)
	if err != nil {
		return outcome{}, err
	}
	now, err := r.observe(ctx, worktree, baseline)
	if err != nil {
		return now, err
	}
	stored := baseline
	if r.Result != baseline.ID {
		if stored, err = snapshot.Load(ctx, r.Git.Store(), r.Result); err != nil {
			return now, err
		}
	}
	if len(snapshot.Differing(stored.Files, now.result.Files)) > 0 {
		if stored, err = r.tree.Store(ctx, r.Git.Store(), r.ref(resultRef), baseline, now.result.Files); err != nil {
			return now, err
		}
		now.result = stored
		if err := r.savePermissions(now.changed()); err != nil {
			return now, err
		}
	}
	now.result = stored
	if now.head != r.Head {
		if err := r.setRefs(ctx, map[refName]gitops.OID{headRef: now.head}); err != nil {
			return now, err
		}
	} else if stored.ID == r.Result {
		return now, nil
	}
	r.Result, r.Head = stored.ID, now.head
	return now, r.save()
}

// observe reads the worktree and stores nothing, so the result has no ID.
func (r *recovery) observe(ctx context.Context, worktree gitops.Checkout, baseline snapshot.Commit) (outcome, error) {
	now := outcome{baseline: baseline, worktree: worktree}
	work := pool.New().WithErrors().WithFirstError()
	work.Go(func() (err error) {
		if now.head, err = worktree.Head(ctx); now.head == r.Placeholder {
			now.head = ""
		}
		return err
	})
	work.Go(func() (err error) {
		if now.scan, err = snapshot.NewScan(ctx, worktree, baseline.Files); err == nil {
			now.result.Files, err = now.scan.Read(ctx, r.tree)
		}
		return err
	})
	work.Go(func() (err error) {
		now.ignored, err = worktree.Ignored(ctx)
		return err
	})
	err := work.Wait()
	return now, err
}

// uncarried lists what the worktree holds beyond the result. A folder ends in a slash.
func (o outcome) uncarried() []string {
	ignored := slices.DeleteFunc(slices.Clone(o.ignored), func(name string) bool { return o.result.Files[name].Exists() })
	names := append(repositoriesIn(o.worktree.Dir, o.scan), ignored...)
	slices.Sort(names)
	return slices.Compact(names)
}

// repositoriesIn lists the nested repositories, and the submodules that have files.
func repositoriesIn(dir string, scan snapshot.Scan) []string {
	names := slices.Clone(scan.Nested)
	for _, name := range scan.Submodules {
		if entries, _ := os.ReadDir(filepath.Join(dir, name)); len(entries) > 0 {
			names = append(names, name+"/")
		}
	}
	return names
}
