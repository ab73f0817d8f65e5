package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

// Take records the present state because the user asks for it.
func (s Store) Take(ctx context.Context, message string) (Checkpoint, error) {
	hold, err := s.w.Hold(ctx)
	if err != nil {
		return Checkpoint{}, err
	}
	defer hold.Release()
	s.w.SyncGitOrWarn(ctx)
	taken, err := s.take(ctx, Manual, message)
	if len(taken.LeftOut) > 0 {
		s.w.Project.Log.Warnf("left out, because they can't be read or kept changing: %s", shortList(taken.LeftOut))
	}
	return taken, err
}

// TakeIfChanged takes an automatic checkpoint, unless it would only repeat the newest one. It prints nothing.
func (s Store) TakeIfChanged(ctx context.Context, kind Kind, message string) error {
	_ = s.w.SyncGitQuietly(ctx) // the next command reports that, and the files are worth recording anyway
	_, err := s.take(ctx, kind, message)
	return err
}

func (s Store) take(ctx context.Context, kind Kind, message string) (Checkpoint, error) {
	lock, err := s.lock(ctx)
	if err != nil {
		return Checkpoint{}, cmp.Or(s.w.CheckReady(), err)
	}
	defer lock.Release()
	checkout, err := s.openCheckout(ctx)
	if err != nil {
		return Checkpoint{}, err
	}
	if kind != Timer { // the other kinds show that someone is going on with the work
		if err := s.abandonUndo(checkout); err != nil {
			return Checkpoint{}, err
		}
	}
	var options readOptions
	if kind.isAutomatic() {
		options.limits = automaticLimits
	}
	present, err := s.read(ctx, checkout, options)
	if err != nil {
		return Checkpoint{}, fmt.Errorf("read the worktree of %s: %w", s.w.Record.Branch, err)
	}
	defer present.Close()
	taken, err := s.add(ctx, present, kind, message)
	if err != nil {
		return Checkpoint{}, err
	}
	const thinEvery, muchData = 10, 8 << 20
	if taken.isNew && (taken.ID%thinEvery == 0 || present.added > muchData) {
		_ = s.thin(ctx, time.Now(), automaticBudget) // a later one does what is left
	}
	return taken.Checkpoint, nil
}

type added struct {
	record
	isNew bool
}

// add stores a reading. The record is written last, so a kill leaves only blobs and pins that the next thinning removes.
func (s Store) add(ctx context.Context, present *reading, kind Kind, message string) (_ added, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("store a checkpoint of %s: %w", s.w.Record.Branch, err)
		}
	}()
	last, next, err := s.newest()
	if err != nil {
		return added{}, err
	}
	id, err := present.keep(ctx)
	if err != nil {
		return added{}, err
	} else if id == last.Contents && (kind == Timer || (kind.isAutomatic() && kind == last.Kind && message == last.Message)) {
		return added{record: last}, nil
	}
	if commits := present.commits(); !slices.Equal(commits, []gitops.OID{last.Commit}) {
		if err := s.pin(ctx, commits); err != nil {
			return added{}, err
		}
	}
	if kind == BeforeUndo {
		stored := slices.DeleteFunc(append(present.blobs(), id), func(id gitops.OID) bool { return s.objects().Size(id) == 0 })
		if err := s.objects().Sync(stored); err != nil {
			return added{}, err
		}
	}
	r := record{Contents: id, ParentSHA: s.w.Record.ParentSHA, Checkpoint: Checkpoint{
		ID: next, Kind: kind, Message: message, TakenAt: time.Now().UTC().Truncate(time.Second), Branch: string(present.Branch),
		Commit: present.Commit, Uncommitted: present.uncommitted(), LeftOut: append([]snapshot.Name{}, present.LeftOut...),
	}}
	return added{record: r, isNew: true}, s.write(r)
}

func shortList[T ~string](names []T) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = string(name)
	}
	return ui.ShortList(texts)
}
