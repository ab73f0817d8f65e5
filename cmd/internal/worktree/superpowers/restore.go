package superpowers

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
)

// Restore adds a branch's preserved records to its new worktree, and logs what it did. It deletes the preserved copy
// only if every record was restored without a conflict.
func Restore(ctx context.Context, repo *gitops.Repo, checkout gitops.Checkout, record state.Record, log *ui.Reporter) error {
	dir := preservedFolder(repo, record)
	m, err := state.ReadDocument[manifest](filepath.Join(dir, manifestName))
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && m.Branch != record.Branch: // another branch may have had the same slug
		return nil
	case err != nil:
		log.Warnf("the records preserved in %s were not restored: %v", dir, err)
		return nil
	}
	if related, err := descends(ctx, repo, checkout, m.Head); err != nil {
		return err
	} else if !related {
		aside, err := setAside(dir)
		if err == nil {
			log.Warnf("%s does not descend from %s, its commit when its workspace was removed; its preserved records were set aside in %s",
				record.Branch, m.Head.Short(), aside)
		}
		return err
	}
	restored, err := restoreFiles(ctx, m, filepath.Join(dir, filesName), checkout, log)
	if err != nil {
		return err
	}
	for _, name := range restored.Written {
		log.Noticef("restored the preserved record %s", name)
	}
	for _, name := range m.Deleted {
		log.Noticef("%s had been deleted before the workspace was removed; it was not deleted again", name)
	}
	for _, name := range restored.Conflicts {
		log.Warnf("conflict: %s has changed since the workspace was removed; the preserved copy is %s",
			name, filepath.Join(dir, filesName, name))
	}
	if len(restored.Conflicts) > 0 {
		return nil
	}
	// Rename the copy before deleting it, so that a kill leaves no partial copy to be restored later.
	aside, err := setAside(dir)
	return errors.Join(err, os.RemoveAll(aside))
}

// descends reports whether the checkout's HEAD is old or a descendant of it. Every HEAD descends from an empty old.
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

// restoreFiles restores the manifest's files from their copies in dir, and warns of each that has no copy.
func restoreFiles(ctx context.Context, m manifest, dir string, checkout gitops.Checkout, log *ui.Reporter) (snapshot.Restored, error) {
	copies, err := snapshot.Create(dir, gitops.SHA1) // if the whole folder is missing, so is each copy
	if err != nil {
		return snapshot.Restored{}, err
	}
	defer copies.Close()
	dest, err := snapshot.Open(checkout.Dir, gitops.SHA1)
	if err != nil {
		return snapshot.Restored{}, err
	}
	defer dest.Close()
	listed := map[string]savedFile{}
	for _, file := range m.Files {
		listed[string(file.Path)] = file
	}
	files, err := copies.Read(ctx, slices.Collect(maps.Keys(listed)))
	if err != nil {
		return snapshot.Restored{}, err
	}
	for _, file := range m.Files {
		if name := string(file.Path); !files[name].Exists() {
			log.Warnf("the preserved record %s was not restored, because its copy is missing from %s", name, dir)
		}
	}
	pristine, err := checkout.Pristine(ctx)
	if err != nil {
		return snapshot.Restored{}, err
	}
	restored, err := copies.Restore(ctx, files, dest, func(name string) bool {
		base := listed[name].BaseBlob
		return base != nil && pristine[name].ID == *base
	})
	// A file that was saved unchanged is not a conflict, because the branch's history has that version.
	restored.Conflicts = slices.DeleteFunc(restored.Conflicts, func(name string) bool { return !listed[name].Changed })
	return restored, err
}
