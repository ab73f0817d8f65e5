package superpowers

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
)

// Restore adds a branch's preserved records to its new worktree, and says what
// it did. The copy goes only once the worktree has all of it.
func Restore(ctx context.Context, repo *gitops.Repo, checkout gitops.Checkout, record state.Record, notes *ui.Reporter) error {
	dir := folderOf(repo, record)
	m, err := state.ReadDocument[manifest](filepath.Join(dir, manifestName))
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && m.Branch != record.Branch: // two branches can have had one slug
		return nil
	case err != nil:
		notes.Warnf("the records preserved in %s were not restored: %v", dir, err)
		return nil
	}
	if related, err := descends(ctx, repo, checkout, m.Head); err != nil {
		return err
	} else if !related {
		aside, err := setAside(dir)
		if err == nil {
			notes.Warnf("%s does not descend from %s, where it was torn down; its preserved records were set aside in %s", record.Branch, m.Head.Short(), aside)
		}
		return err
	}
	restored, err := restoreFiles(ctx, m, filepath.Join(dir, filesName), checkout)
	if err != nil {
		return err
	}
	for _, name := range restored.Written {
		notes.Noticef("restored the preserved record %s", name)
	}
	for _, name := range m.Deleted {
		notes.Noticef("%s had been deleted before the teardown; it was not deleted again", name)
	}
	for _, name := range restored.Conflicts {
		notes.Warnf("conflict: %s has changed since the teardown; the preserved copy is %s", name, filepath.Join(dir, filesName, name))
	}
	if len(restored.Conflicts) > 0 {
		return nil
	}
	// In one step first, so that a kill leaves no half copy to restore.
	aside, err := setAside(dir)
	return errors.Join(err, os.RemoveAll(aside))
}

func descends(ctx context.Context, repo *gitops.Repo, checkout gitops.Checkout, old gitops.OID) (bool, error) {
	head, err := checkout.Head(ctx)
	if err != nil || old == "" || head == old {
		return true, err
	}
	if known, err := repo.Resolve(ctx, string(old)); err != nil || known == "" || head == "" {
		return false, err
	}
	_, behind, err := repo.Divergence(ctx, head, old)
	return behind == 0, err
}

func restoreFiles(ctx context.Context, m manifest, dir string, checkout gitops.Checkout) (snapshot.Restored, error) {
	copies, err := snapshot.Open(dir, gitops.SHA1)
	if err != nil {
		return snapshot.Restored{}, err
	}
	defer copies.Close()
	target, err := snapshot.Open(checkout.Dir, gitops.SHA1)
	if err != nil {
		return snapshot.Restored{}, err
	}
	defer target.Close()
	var names []string
	listed := map[string]file{}
	for _, file := range m.Files {
		names, listed[string(file.Path)] = append(names, string(file.Path)), file
	}
	files, err := copies.Read(ctx, names)
	if err != nil {
		return snapshot.Restored{}, err
	}
	pristine, err := checkout.Pristine(ctx)
	if err != nil {
		return snapshot.Restored{}, err
	}
	restored, err := copies.Restore(ctx, files, target, func(name string) bool {
		base := listed[name].BaseBlob
		return base != nil && pristine[name].ID == *base
	})
	// The branch's history has the version of a file that was never changed.
	restored.Conflicts = slices.DeleteFunc(restored.Conflicts, func(name string) bool { return !listed[name].Changed })
	return restored, err
}
