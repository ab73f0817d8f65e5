package rebase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/checkpoint"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// moveDir holds the files of a move, where no container can write. The journal is among them for as long as the move is not settled.
func (s *syncer) moveDir() string { return s.Runtime().File("sync") }

func (s *syncer) journal() string { return filepath.Join(s.moveDir(), "move.json") }

// move reads the workspace's work, has aim say where that goes, and moves it there. aim returns the untracked files that are in the way.
func (s *syncer) move(ctx context.Context, tip gitops.OID, reason string, aim func(*gitops.Move) ([]string, error)) error {
	if err := errors.Join(os.RemoveAll(s.moveDir()), os.MkdirAll(s.moveDir(), 0o700), s.SyncGit(ctx)); err != nil {
		return err
	}
	if err := checkpoint.Of(s.Workspace).TakeIfChanged(ctx, checkpoint.BeforeSync, ""); err != nil && ctx.Err() == nil {
		s.Project.Log.Warnf("no checkpoint was taken before the sync of %s: %s", s.Record.Branch, ui.OneLine(err))
	}
	move, err := s.aimedMove(ctx, tip, aim)
	if err == nil {
		err = state.WriteDocument(s.journal(), move, 0o600)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(s.moveDir()))
	}
	ctx = context.WithoutCancel(ctx) // Ctrl-C must not leave half a move
	failure := move.Apply(ctx, s.Project.Git, reason)
	end, err := s.settle(ctx, move)
	if err != nil {
		return refusal.New(refusal.NotFinished, "the sync of %s was cut short, and has left the workspace's index locked", s.Record.Branch).
			Because(errors.Join(failure, err)).Then("fix the cause, then run `%s` before you work there", s.CommandLine("sync"))
	} else if end != gitops.MoveMade {
		return cmp.Or(failure, gitops.ErrChanged)
	}
	if submodules := move.Submodules(); len(submodules) > 0 {
		s.Project.Log.Warnf("the commit of the submodule %s has changed; run `git submodule update --init --recursive` in the workspace",
			ui.ShortList(submodules))
	}
	return s.SyncGit(ctx)
}

func (s *syncer) aimedMove(ctx context.Context, tip gitops.OID, aim func(*gitops.Move) ([]string, error)) (*gitops.Move, error) {
	move, err := s.checkout.BeginMove(ctx, s.Record.Branch, s.moveDir())
	switch {
	case errors.Is(err, gitops.ErrUnmerged):
		return nil, refusal.New(refusal.NotFinished, "can't sync %s while it has unresolved conflicts", s.Record.Branch).
			Then("resolve the conflicts that `git status` lists in the workspace, then run the command again")
	case err != nil:
		return nil, err
	case move.From.Head != tip:
		return nil, gitops.ErrChanged
	}
	inTheWay, err := aim(move)
	if err != nil {
		return nil, err
	} else if len(inTheWay) > 0 {
		s.result.Conflicts = inTheWay
		return nil, refusal.New(refusal.SyncConflict, "syncing %s would overwrite %s whose content git does not track; nothing was changed",
			s.Record.Branch, ui.Count(len(inTheWay), "file")).
			Listing(inTheWay...).Then("move them aside, then run the command again")
	}
	return move, s.SyncGit(ctx) // so that the move notices what a container has just staged or committed
}

// settle ends a move, and then forgets it.
func (s *syncer) settle(ctx context.Context, move *gitops.Move) (gitops.MoveEnd, error) {
	end, err := move.Settle(ctx)
	if err != nil {
		return end, err
	}
	if end == gitops.MoveOvertaken {
		s.Project.Log.Warnf("a sync of %s was cut short, and the workspace has moved on since; check it for changes from %s",
			s.Record.Branch, move.To.Head.Short())
		if move.Stash != "" {
			s.Project.Log.Detailf("`git stash apply %s` brings back what was uncommitted then", move.Stash.Short())
		}
	}
	if err := safefs.RemoveFile(s.journal()); err != nil {
		return end, err
	}
	return end, os.RemoveAll(s.moveDir())
}

// settleStored settles the move of a sync that was killed, if there is one.
func (s *syncer) settleStored(ctx context.Context) error {
	move, err := state.ReadDocument[gitops.Move](s.journal())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	move.Resume(s.checkout, s.moveDir())
	end, err := s.settle(context.WithoutCancel(ctx), &move)
	switch {
	case errors.Is(err, gitops.ErrIndexLocked):
		return s.indexLocked()
	case err != nil:
		return fmt.Errorf("undo an interrupted sync of %s: %w", s.Record.Branch, err)
	case end == gitops.MoveUndone:
		s.Project.Log.Noticef("undid an interrupted sync of %s", s.Record.Branch)
	}
	return nil
}

// settleEarlierSync settles the move of a sync that was killed, under the workspace's lock.
func settleEarlierSync(ctx context.Context, w workspace.Workspace) error {
	s := &syncer{Workspace: w}
	if interrupted, err := safefs.Exists(s.journal()); err != nil || !interrupted {
		return err
	}
	lock, err := workspace.Lock(ctx, w.Project, w.Record.Branch)
	if err != nil {
		return err
	}
	defer lock.Release()
	return s.open(ctx)
}

func (s *syncer) indexLocked() error {
	return refusal.New(refusal.Busy, "another git command has locked the index of %s", s.Record.Branch).
		Then("wait for it to end, or delete %s if none is running; then run the command again",
			filepath.Join(s.checkout.GitDir, "index.lock"))
}
