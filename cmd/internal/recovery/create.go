package recovery

import (
	"context"
	"errors"
	"fmt"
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

// reserve picks an id and writes the record of a new recovery, before anything else is created. The result holds the change lock.
func (m Manager) reserve(ctx context.Context, source *repo.Project, trustedAs string, request Request) (*recovery, error) {
	// The worktrees hold copies of private files in folders that any user may enter, so their parent must be private.
	if err := errors.Join(os.MkdirAll(recordsFolder(m.Home), 0o700), os.MkdirAll(worktreesFolder(m.Home), 0o700)); err != nil {
		return nil, fmt.Errorf("create the folders for recoveries: %w", err)
	}
	id, err := createRecordFolder(m.Home)
	if err != nil {
		return nil, fmt.Errorf("create the folder of a new recovery: %w", err)
	}
	const longestName = 64
	name := []rune(repo.Name(trustedAs))
	r := &recovery{Project: source, files: recordFolderOf(m.Home, id), Record: Record{
		Summary: Summary{
			ID: id, State: Active, Command: request.Command, Profile: request.Profile, CreatedAt: time.Now().UTC(),
			Source:   source.Git.Here.Dir,
			Worktree: filepath.Join(worktreesFolder(m.Home), string(name[:min(len(name), longestName)])+"-"+id),
		},
		GitCommonDir: source.Git.CommonDir, SourceGitDir: source.Git.Here.GitDir, TrustedAs: trustedAs,
	}}
	if r.lock, err = state.LockFile(ctx, r.files.changeLock(), "another command on recovery "+id); err != nil {
		return nil, err
	}
	if err := r.setPending(settingUp); err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

// createRecordFolder creates the folder of a new recovery under an id that is not taken, and returns the id.
func createRecordFolder(home state.Home) (string, error) {
	for {
		id := snapshot.NewID()
		if err := os.Mkdir(string(recordFolderOf(home, id)), 0o700); !errors.Is(err, fs.ErrExist) {
			return id, err
		}
	}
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
		return baseline, fmt.Errorf("copy the checkout: %w", err)
	}
	work := pool.New().WithErrors().WithFirstError()
	work.Go(func() error { return r.refreshIndex(ctx, worktree, scan.Index, copied) })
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
		return baseline, fmt.Errorf("store the snapshot: %w", err)
	}
	r.Baseline, r.Result = baseline.ID, baseline.ID
	if err := r.addIncluded(ctx, source); err != nil {
		return baseline, err
	}
	logList(r.Log, r.Log.Warnf, nestedRepositories(r.Source, scan),
		"a snapshot can't include other repositories, so the command will not find the files of:")
	return baseline, nil
}

// copySource adds the worktree, and copies the source's files and index into it. It holds the source's lock, so that no
// merge writes to the source while it is being read.
func (r *recovery) copySource(
	ctx context.Context, source gitops.Checkout,
) (worktree gitops.Checkout, copied snapshot.Files, scan snapshot.Scan, err error) {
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

// refreshIndex updates the index that was copied to the worktree, so that git knows which files are unchanged and no
// assume-unchanged flag hides an edit.
func (r *recovery) refreshIndex(ctx context.Context, worktree gitops.Checkout, index []gitops.Indexed, copied snapshot.Files) error {
	var merged []string
	for _, entry := range index {
		file := copied[entry.Path]
		// A new modification time makes git read the file instead of trusting the stat data in the copied index.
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
