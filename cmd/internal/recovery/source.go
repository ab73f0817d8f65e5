package recovery

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"fr/cmd/internal/recovery/apply"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// openSource is Operator.Open that also distrusts the .git of a recovery worktree.
func (m Manager) openSource(ctx context.Context, dir string) (*repo.Project, error) {
	dir, err := repo.RealDir(dir)
	if err != nil {
		return nil, err
	}
	outer, inside := Enclosing(m.Home, dir)
	if !inside {
		return m.Open(ctx, dir)
	}
	p := m.ProjectAt(outer.GitCommonDir)
	linked, err := p.Git.LinkedWorktrees()
	if checkout, registered := linked[outer.Worktree]; registered {
		p.Dir, p.Git.Here = dir, checkout
	}
	return p, err
}

func outsideGit(err error) bool {
	refused, ok := errors.AsType[*refusal.Error](err)
	return ok && refused.Code == refusal.NoRepository
}

// sourceCheckout is guarded where a container may have written the source.
func (r *recovery) sourceCheckout(ctx context.Context) (gitops.Checkout, error) {
	checkout := gitops.Checkout{Dir: r.Source, GitDir: r.SourceGitDir}
	for _, dir := range []string{checkout.Dir, checkout.GitDir} {
		if present, err := safefs.Exists(dir); err != nil {
			return checkout, err
		} else if !present {
			return checkout, refusal.New(refusal.NoWorktree, "the checkout %s, from which recovery %s was made, is gone", r.Source, r.ID).
				Then("`fr recovery keep %s` puts the result on a branch", r.ID)
		}
	}
	_, inWorkspace := r.Home.Enclosing(r.Source)
	if outer, inRecovery := Enclosing(r.Home, r.Source); inWorkspace || (inRecovery && outer.Profile != "") {
		return r.Git.Harden(ctx, checkout)
	}
	return checkout, nil
}

// intent is on disk while a merge or an undo writes to a source. One rule mends
// both after a kill: unless the recovery's record says merged, revert its journal.
type intent struct {
	ID string `json:"recovery"`
}

// sourceLock keeps other recoveries from reading or writing a source checkout.
type sourceLock struct {
	*state.Lock
	repo.Operator
	source string
}

func intentFile(home state.Home, source string) string {
	return filepath.Join(recordsIn(home), state.Digest(source)[:16]+".json")
}

// lockSource returns once the source holds no half of a merge.
func lockSource(ctx context.Context, operator repo.Operator, source string) (sourceLock, error) {
	lock, err := state.Acquire(ctx, filepath.Join(operator.Home.Cache, "locks", "source-"+state.Digest(source)[:16]), func() {
		operator.Log.Noticef("waiting for another recovery command on %s", source)
	})
	if err != nil {
		return sourceLock{}, err
	}
	held := sourceLock{Lock: lock, Operator: operator, source: source}
	reverted, err := held.settle(ctx)
	if err != nil {
		lock.Release()
	} else if reverted != "" {
		operator.Log.Noticef("a merge or undo of recovery %s was cut short; %s is back as it was before the merge", reverted, source)
	}
	return held, err
}

// settleSource costs one system call when there is nothing to mend.
func settleSource(ctx context.Context, operator repo.Operator, source string) error {
	if pending, err := safefs.Exists(intentFile(operator.Home, source)); !pending {
		return err
	}
	lock, err := lockSource(ctx, operator, source)
	if err == nil {
		lock.Release()
	}
	return err
}

func (l sourceLock) announce(id string) error {
	return state.WriteDocument(intentFile(l.Home, l.source), intent{ID: id}, 0o600)
}

// settle carries out the intent, if there is one, and returns the recovery whose merge it took back.
func (l sourceLock) settle(ctx context.Context) (reverted string, err error) {
	file := intentFile(l.Home, l.source)
	pending, err := state.ReadDocument[intent](file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	record, err := read(l.Home, pending.ID)
	if err == nil && record.State != Merged {
		reverted, err = record.ID, l.revert(ctx, record)
	}
	if err != nil {
		return "", refusal.New(refusal.NotFinished, "%s holds part of the merge of recovery %s, which could not be taken back", l.source, pending.ID).
			Because(err).Then("mend the cause and run `fr recovery list`; or restore the files from %s yourself, and delete %s",
			folderOf(l.Home, pending.ID).journal(), file)
	}
	return reverted, safefs.RemoveFile(file)
}

func (l sourceLock) revert(ctx context.Context, record Record) error {
	journal, err := apply.Load(folderOf(l.Home, record.ID).journal())
	if err != nil {
		return err
	}
	tree, err := openSourceTree(record)
	if err != nil {
		return err
	}
	defer tree.Close()
	left, err := journal.Revert(ctx, tree)
	if len(left) > 0 {
		l.Log.Warnf("these files were changed after the merge began, and stay as they are; their old versions are in %s:", journal.Backups())
		detail(l.Log, left)
	}
	return err
}

func openSourceTree(record Record) (*snapshot.Folder, error) {
	tree, err := snapshot.Open(record.Source, record.Baseline.Format())
	tree.Durable = true
	return tree, err
}
