package recovery

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/sourcegraph/conc/pool"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
)

// reserve writes the record of a new recovery, before anything else is made.
func (m Manager) reserve(ctx context.Context, source *repo.Project, trustedAs string, request Request) (*recovery, error) {
	// The worktrees hold copies of private files, in folders that any user could enter.
	if err := errors.Join(os.MkdirAll(recordsIn(m.Home), 0o700), os.MkdirAll(worktreesIn(m.Home), 0o700)); err != nil {
		return nil, err
	}
	var id string
	for err := fs.ErrExist; err != nil; err = os.Mkdir(string(folderOf(m.Home, id)), 0o700) {
		if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		id = snapshot.NewID()
	}
	const longestName = 64
	name := []rune(repo.Name(trustedAs))
	r := &recovery{Project: source, files: folderOf(m.Home, id), Record: Record{
		Summary: Summary{
			ID: id, State: Active, Command: request.Command, Profile: request.Profile, CreatedAt: time.Now().UTC(),
			Source: source.Git.Here.Dir, Worktree: filepath.Join(worktreesIn(m.Home), string(name[:min(len(name), longestName)])+"-"+id),
		},
		GitCommonDir: source.Git.CommonDir, SourceGitDir: source.Git.Here.GitDir, TrustedAs: trustedAs,
	}}
	var err error
	if r.lock, err = state.Acquire(ctx, r.files.changeLock(), nil); err != nil {
		return nil, err
	}
	if err := r.note(settingUp); err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

// create makes the worktree as a copy of the source, and returns the baseline.
func (r *recovery) create(ctx context.Context) (baseline snapshot.Commit, err error) {
	source, err := r.sourceCheckout(ctx)
	if err != nil {
		return baseline, err
	}
	r.Git.Here = source
	worktree, copied, scan, err := r.copySource(ctx, source)
	if err != nil {
		return baseline, err
	}
	work := pool.New().WithErrors().WithFirstError()
	work.Go(func() error { return r.adoptFiles(ctx, worktree, scan.Index, copied) })
	work.Go(func() error {
		index, err := describeIndex(ctx, source, scan.Index)
		if err != nil {
			return err
		}
		return index.write(r.files.sourceIndex())
	})
	work.Go(func() error {
		head, err := snapshot.Load(ctx, r.Git.Store(), r.Record.Base)
		if err == nil {
			baseline, err = r.tree.Store(ctx, r.Git.Store(), r.ref(baselineRef), head, scan.WithSparse(copied))
		}
		return err
	})
	if err := work.Wait(); err != nil {
		return baseline, err
	}
	r.Baseline, r.Result = baseline.ID, baseline.ID
	if inner := repositoriesIn(r.Source, scan); len(inner) > 0 {
		r.Log.Warnf("a snapshot can't carry other repositories, so the command will not find the files of:")
		detail(r.Log, inner)
	}
	return baseline, nil
}

// copySource does all the reading of the source, during which no merge may write to it.
func (r *recovery) copySource(ctx context.Context, source gitops.Checkout) (worktree gitops.Checkout, copied snapshot.Files, scan snapshot.Scan, err error) {
	lock, err := lockSource(ctx, r.Operator, r.Source)
	if err != nil {
		return worktree, nil, scan, err
	}
	defer lock.Release()
	work := pool.New().WithErrors().WithFirstError()
	work.Go(func() (err error) {
		scan, err = snapshot.NewScan(ctx, source, nil)
		return err
	})
	work.Go(func() (err error) {
		if r.Record.Base, err = source.Head(ctx); err == nil {
			r.Head = r.Record.Base
			worktree, err = r.addWorktree(ctx)
		}
		return err
	})
	if err := work.Wait(); err != nil {
		return worktree, nil, scan, err
	}
	from, err := snapshot.Open(r.Source, r.tree.Format())
	if err != nil {
		return worktree, nil, scan, err
	}
	defer from.Close()
	r.tree.KeepsTimes = true
	if copied, err = scan.Copy(ctx, from, r.tree); err != nil {
		return worktree, nil, scan, err
	}
	var skipped []string
	for _, entry := range scan.Index {
		if entry.Skipped && copied[entry.Path].Exists() {
			skipped = append(skipped, entry.Path)
		}
	}
	return worktree, copied, scan, worktree.CopyIndex(ctx, source, skipped)
}

// adoptFiles leaves the worktree's index knowing which files are unchanged, and hiding no edit.
func (r *recovery) adoptFiles(ctx context.Context, worktree gitops.Checkout, index []gitops.Indexed, copied snapshot.Files) error {
	var merged []string
	for _, entry := range index {
		file := copied[entry.Path]
		// A new time makes git read the file, and not go by what the source's index believed.
		if file.Regular() && file.ID != entry.ID {
			if err := r.tree.Touch(entry.Path); err != nil {
				return err
			}
		}
		if entry.Stage == "0" && (!entry.Skipped || file.Exists()) {
			merged = append(merged, entry.Path)
		}
	}
	if err := worktree.AdoptFiles(ctx); err != nil { // a filter that fails here fails in the source too
		r.Log.Tracef("the index was not refreshed: %v", err)
	}
	return worktree.Unassume(ctx, merged)
}
