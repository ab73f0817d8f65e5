package checkpoint

import (
	"context"
	"fmt"
	"io"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

// target is a checkpoint that is open for reading. Close its trial after use.
type target struct {
	contents
	record record
	// trial has its blobs.
	trial *gitops.Trial
	// committed has the entries of its commit, and all has its files.
	committed, all snapshot.Files
}

func (s Store) openTarget(ctx context.Context, id ID) (t target, err error) {
	if t.record, t.contents, err = s.find(id); err != nil {
		return t, err
	}
	if t.committed, err = s.w.Project.Git.Store().Tree(ctx, t.Commit); err != nil {
		return t, s.refuseDamaged(id, err)
	}
	t.all = t.files(t.committed)
	t.trial, err = s.openTrial(t.record.Contents)
	return t, err
}

// verify reads the blobs of some files, and fails unless each is whole.
func (t target) verify(ctx context.Context, names []string) error {
	return t.all.Extract(ctx, t.trial.Store(), names, func(name string, content snapshot.Content) error {
		sum := t.record.Contents.Format().NewBlob(content.Size)
		if _, err := io.Copy(sum, content); err != nil {
			return err
		} else if fmt.Sprintf("%x", sum.Sum(nil)) != string(t.all[name].ID) {
			return fmt.Errorf("its copy of %s is damaged", name)
		}
		return nil
	})
}
