package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/rescue"
	"fr/gitops"
	"fr/state/safefs"
)

// In a rescue, a checkpoint is a folder like the store's, with a pack of its commits in place of the pins.
const packName = "commits.pack"

// ForRescue returns the newest checkpoint as a part of a rescue. It is the zero value if there is none that can be read.
func (s Store) ForRescue() rescue.Checkpoint {
	last, _, err := s.newest()
	var c contents
	if err == nil && last.ID != 0 {
		c, err = s.readContents(last.Contents)
	}
	if err != nil {
		s.w.Project.Log.Warnf("the last checkpoint can't be read, so it is not rescued: %s", ui.OneLine(err))
	}
	if err != nil || last.ID == 0 {
		return rescue.Checkpoint{}
	}
	return rescue.Checkpoint{HasUncommitted: last.Uncommitted > 0, Save: func(ctx context.Context, dir string, held []gitops.OID) error {
		repository, kept := s.w.Project.Git.Store(), folder(dir)
		if err := copyBlobs(s.folder, kept, append(c.blobs(), last.Contents)); err != nil {
			return err
		}
		unheld, err := repository.Unheld(ctx, c.commits(), held, false) // this also passes over a commit that is gone
		if err != nil {
			return err
		}
		if tips := slices.DeleteFunc(c.commits(), func(id gitops.OID) bool { _, lost := unheld[id]; return !lost }); len(tips) > 0 {
			if err := repository.WritePack(ctx, kept.file(packName), tips, held); err != nil {
				return err
			}
		}
		return kept.write(last)
	}}
}

// Adopt adds the checkpoint in a rescue's folder to the workspace, as one of the user's own. Running it again adds nothing.
func (s Store) Adopt(ctx context.Context, saved rescue.Rescue) (ID, error) {
	kept := folder(saved.Checkpoint())
	r, _, err := kept.newest()
	if err != nil || r.ID == 0 {
		return 0, err
	}
	c, err := kept.readContents(r.Contents)
	if err != nil {
		return 0, err
	}
	lock, err := s.lock(ctx)
	if err != nil {
		return 0, err
	}
	defer lock.Release()
	r.Kind, r.Message = Manual, "from rescue "+saved.ID
	records, err := s.records()
	if err != nil {
		return 0, err
	}
	if i := slices.IndexFunc(records, func(old record) bool { return old.Message == r.Message && old.Contents == r.Contents }); i >= 0 {
		return records[i].ID, nil
	}
	if hasPack, _ := safefs.Exists(kept.file(packName)); hasPack { // without one that is needed, the pin fails
		if err := s.w.Project.Git.Store().AddPack(ctx, kept.file(packName)); err != nil {
			return 0, err
		}
	}
	if err := errors.Join(s.pin(ctx, c.commits()), copyBlobs(kept, s.folder, append(c.blobs(), r.Contents))); err != nil {
		return 0, err
	}
	if _, r.ID, err = s.newest(); err != nil {
		return 0, err
	}
	return r.ID, s.write(r)
}

// copyBlobs links the files where it can, since a blob never changes.
func copyBlobs(from, to folder, ids []gitops.OID) error {
	if err := os.MkdirAll(string(to.objects()), 0o700); err != nil {
		return err
	}
	for _, id := range ids {
		size := from.objects().Size(id)
		if size == 0 || to.objects().Size(id) == size {
			continue
		}
		source := from.objects().Path(id)
		if err := to.objects().Add(id, func(path string) error { return linkOrCopy(source, path) }); err != nil {
			return fmt.Errorf("copy %s: %w", source, err)
		}
	}
	return nil
}

func linkOrCopy(from, to string) error {
	if err := safefs.RemoveFile(to); err != nil || os.Link(from, to) == nil {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := os.OpenFile(to+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(to+".new", to)
}
