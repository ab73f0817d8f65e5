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

// In a rescue, the checkpoints are a folder like the store's, with a pack of their commits in place of the pins.
const packName = "commits.pack"

// ForRescue returns the newest checkpoint, and the one before the last undo, as a part of a rescue. It is the zero value if neither can
// be read.
func (s Store) ForRescue(ctx context.Context) rescue.Checkpoint {
	warn := func(err error) {
		s.w.Project.Log.Warnf("a checkpoint can't be read, so it is not rescued: %s", ui.OneLine(err))
	}
	records, err := s.records()
	if err != nil {
		warn(err)
	}
	var part rescue.Checkpoint
	var chosen []record
	var blobs, commits []gitops.OID
	for _, r := range lastAndLastUndo(records) {
		c, err := s.readContents(r.Contents)
		if err != nil {
			warn(err)
			continue
		}
		chosen, commits = append(chosen, r), append(commits, c.commits()...)
		blobs = append(append(blobs, r.Contents), c.blobs()...)
		part.HasWork = part.HasWork || s.hasWork(ctx, r, c)
	}
	if len(chosen) == 0 {
		return part
	}
	part.Save = func(ctx context.Context, dir string, held []gitops.OID) error {
		repository, kept := s.w.Project.Git.Store(), folder(dir)
		if err := copyBlobs(s.folder, kept, blobs); err != nil {
			return err
		}
		unheld, err := repository.Unheld(ctx, commits, held, false) // this also passes over a commit that is gone
		if err != nil {
			return err
		}
		tips := slices.DeleteFunc(slices.Clone(commits), func(id gitops.OID) bool { _, lost := unheld[id]; return !lost })
		if len(tips) > 0 {
			if err := repository.WritePack(ctx, kept.file(packName), tips, held); err != nil {
				return err
			}
		}
		for _, r := range chosen {
			err = errors.Join(err, kept.write(r))
		}
		return err
	}
	return part
}

// lastAndLastUndo picks from records that have the oldest first, and keeps that order.
func lastAndLastUndo(records []record) (chosen []record) {
	for i, r := range slices.Backward(records) {
		if r.Kind == BeforeUndo {
			return append([]record{r}, chosen...)
		} else if i == len(records)-1 {
			chosen = append(chosen, r)
		}
	}
	return chosen
}

// hasWork reports whether a checkpoint may have the only copy of something. The commits from before a sync don't count, since the sync
// has copied them.
func (s Store) hasWork(ctx context.Context, r record, c contents) bool {
	if r.Uncommitted > 0 || r.Kind == BeforeSync {
		return r.Uncommitted > 0
	}
	unheld, err := s.w.Project.Git.Store().Unheld(ctx, c.commits(), nil, true)
	return err != nil || len(unheld) > 0
}

// Adopt adds the checkpoints in a rescue's folder to the workspace, as the user's own, and returns the newest. Running it again adds
// nothing.
func (s Store) Adopt(ctx context.Context, saved rescue.Rescue) (id ID, _ error) {
	kept := folder(saved.Checkpoint())
	records, err := kept.records()
	if err != nil {
		return 0, err
	}
	lock, err := s.lock(ctx)
	if err != nil {
		return 0, err
	}
	defer lock.Release()
	if hasPack, _ := safefs.Exists(kept.file(packName)); hasPack { // without one that is needed, the pin fails
		if err := s.w.Project.Git.Store().AddPack(ctx, kept.file(packName)); err != nil {
			return 0, err
		}
	}
	for i, r := range records {
		r.Kind, r.Message = Manual, "from rescue "+saved.ID
		r.Foreign = r.Foreign || saved.Branch != s.w.Record.Branch
		if id, err = s.adopt(ctx, kept, r); err != nil {
			return 0, err
		} else if i < len(records)-1 {
			s.w.Project.Log.Noticef("the state from before its last undo is back; `%s` goes there", s.CommandLine("undo", id.String()))
		}
	}
	return id, nil
}

func (s Store) adopt(ctx context.Context, kept folder, r record) (ID, error) {
	c, err := kept.readContents(r.Contents)
	if err != nil {
		return 0, err
	}
	records, err := s.records()
	if err != nil {
		return 0, err
	}
	if i := slices.IndexFunc(records, func(old record) bool { return old.Message == r.Message && old.Contents == r.Contents }); i >= 0 {
		return records[i].ID, nil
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
