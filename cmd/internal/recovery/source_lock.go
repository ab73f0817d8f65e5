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
	"fr/state"
	"fr/state/safefs"
)

// mergeIntent is a file that exists while a merge or an undo writes to a source. The same rule repairs both after a
// kill: revert the recovery's journal, unless its record says that it is merged.
type mergeIntent struct {
	ID string `json:"recovery"`
}

// sourceLock keeps other recoveries from reading or writing a source checkout.
type sourceLock struct {
	*state.Lock
	repo.Operator
	source string
}

func intentFile(home state.Home, source string) string {
	return filepath.Join(recordsFolder(home), state.Digest(source)[:16]+".json")
}

// lockSource locks a source, and first reverts any merge that was left half applied in it.
func lockSource(ctx context.Context, operator repo.Operator, source string) (sourceLock, error) {
	file := filepath.Join(operator.Home.Cache, "locks", "source-"+state.Digest(source)[:16])
	lock, err := state.LockFile(ctx, file, "another recovery command on "+source)
	if err != nil {
		return sourceLock{}, err
	}
	held := sourceLock{Lock: lock, Operator: operator, source: source}
	reverted, err := held.resolveIntent(ctx)
	if err != nil {
		lock.Release()
	} else if reverted != "" {
		operator.Log.Noticef("a merge or undo of recovery %s was cut short; %s is restored to its state before the merge", reverted, source)
	}
	return held, err
}

// repairSource reverts a half-applied merge in a source. It costs one system call when there is none.
func repairSource(ctx context.Context, operator repo.Operator, source string) error {
	if pending, err := safefs.Exists(intentFile(operator.Home, source)); !pending {
		return err
	}
	lock, err := lockSource(ctx, operator, source)
	if err == nil {
		lock.Release()
	}
	return err
}

func (l sourceLock) writeIntent(id string) error {
	return state.WriteDocument(intentFile(l.Home, l.source), mergeIntent{ID: id}, 0o600)
}

// resolveIntent applies the rule of mergeIntent and deletes the file, if there is one. It returns the id of the
// recovery whose merge it reverted, or "".
func (l sourceLock) resolveIntent(ctx context.Context) (reverted string, err error) {
	file := intentFile(l.Home, l.source)
	pending, err := state.ReadDocument[mergeIntent](file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	record, err := readRecord(l.Home, pending.ID)
	if err == nil && record.State != Merged {
		reverted, err = record.ID, l.revert(ctx, record)
	}
	if err != nil {
		return "", refusal.New(refusal.NotFinished, "%s holds part of the merge of recovery %s, which could not be reverted",
			l.source, pending.ID).Because(err).
			Then("check that the checkout is writable and its disk has space, then run `fr recovery list` to try again; "+
				"or restore the files from %s yourself, and delete %s", recordFolderOf(l.Home, pending.ID).journal(), file)
	}
	return reverted, safefs.RemoveFile(file)
}

func (l sourceLock) revert(ctx context.Context, record Record) error {
	journal, err := apply.Load(recordFolderOf(l.Home, record.ID).journal())
	if err != nil {
		return err
	}
	tree, err := openSourceTree(record)
	if err != nil {
		return err
	}
	defer tree.Close()
	left, err := journal.Revert(ctx, tree)
	logList(l.Log, l.Log.Warnf, left,
		"these files were changed after the merge began, so they were not reverted; their old versions are in %s:", journal.Backups())
	if err != nil {
		return err
	}
	r := recovery{Project: l.ProjectAt(record.GitCommonDir), Record: record}
	return r.restoreSparseFiles(ctx, journal, tree)
}

func openSourceTree(record Record) (*snapshot.Folder, error) {
	tree, err := snapshot.Open(record.Source, record.Baseline.Format())
	tree.Durable = true
	return tree, err
}
