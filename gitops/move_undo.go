package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"fr/state/safefs"
)

// MoveEnd is how a Move ended.
type MoveEnd string

// The ends of a Move.
const (
	MoveMade   MoveEnd = "made"
	MoveUndone MoveEnd = "undone"
	// MoveOvertaken means that the move was cut short, and someone has committed or switched since. Nothing was undone.
	MoveOvertaken MoveEnd = "overtaken"
)

// Resume attaches a stored Move to its checkout and folder, so that it can be settled.
func (m *Move) Resume(c Checkout, dir string) { m.checkout, m.dir = c, dir }

// Settle ends a move: it undoes one that did not reach its last step, and unlocks the index. It can be repeated after a failure.
func (m *Move) Settle(ctx context.Context) (MoveEnd, error) {
	end, err := m.settle(ctx)
	if err == nil && m.holdsLock() {
		err = os.Remove(m.index() + ".lock")
	}
	return end, err
}

func (m *Move) settle(ctx context.Context) (MoveEnd, error) {
	if began, err := safefs.Exists(m.file(nextIndex)); err != nil || !began {
		return MoveUndone, err
	}
	unmoved, err := m.isOnBranchAt(ctx, m.From.Head)
	if err != nil {
		return "", err
	}
	if !unmoved {
		if made, err := m.checkout.Reaches(ctx, m.To.Head); err != nil || (made && m.Opens != Merge) {
			return MoveMade, err
		} else if !m.holdsLock() { // with the lock in place, nothing can have committed the files
			return MoveOvertaken, nil
		}
	}
	if operation, err := m.checkout.Unfinished(); err != nil || (operation == Merge && m.Opens == Merge) {
		return MoveMade, err
	} else if operation != NoOperation && operation != m.Opens {
		return MoveOvertaken, nil
	}
	if err := m.lock(); err != nil {
		return "", err
	}
	if wrote, err := safefs.Exists(m.file(writingFile)); err != nil {
		return "", err
	} else if wrote {
		if err := m.undo(ctx); err != nil {
			return "", err
		}
	}
	return MoveUndone, m.dropStop(ctx)
}

// undo puts back the index and the files. It leaves a file that has been edited since.
func (m *Move) undo(ctx context.Context) error {
	g, done, err := m.open(ctx)
	if err != nil {
		return err
	}
	defer done()
	edits, err := g.edits(ctx, m.From.Files, m.To.Files)
	if err != nil {
		return err
	}
	edits = slices.DeleteFunc(edits, func(edit Edit) bool { return edit.Before.Mode == ModeSubmodule && edit.After.Mode == ModeSubmodule })
	if err := m.removeWritten(ctx, g, edits); err != nil {
		return err
	}
	if err := m.restoreMissing(ctx, g, edits); err != nil {
		return err
	}
	written, writtenErr := g.withIndex(m.file(nextIndex)).run(ctx, "ls-files", "-z", "--stage")
	now, err := g.run(ctx, "ls-files", "-z", "--stage")
	if err := errors.Join(writtenErr, err); err != nil || now != written {
		return err
	}
	return m.install(foundIndex)
}

// removeWritten removes each file that has its new content, or only the start of it.
func (m *Move) removeWritten(ctx context.Context, g git, edits []Edit) error {
	written := map[string]Entry{}
	for _, edit := range edits {
		if edit.After.Exists() && edit.After.Mode != ModeSubmodule {
			written[edit.Path] = edit.After
		}
	}
	g, err := m.removeCutShort(ctx, g, written)
	if err != nil {
		return err
	}
	different, err := g.run(ctx, "diff-files", "-z", "--name-only")
	if err != nil {
		return err
	}
	for _, name := range splitOutput(different, "\x00") {
		delete(written, name)
	}
	root, err := os.OpenRoot(m.checkout.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name := range written {
		if err := root.Remove(name); err != nil {
			return err
		}
		for dir := path.Dir(name); dir != "." && root.Remove(dir) == nil; { // this removes only empty folders
			dir = path.Dir(dir)
		}
	}
	return nil
}

// restoreMissing writes the old content of each edited path that has no file, or one that an earlier try cut short.
func (m *Move) restoreMissing(ctx context.Context, g git, edits []Edit) error {
	listing, err := parseListing(g.withIndex(m.file(filesIndex)).run(ctx, "ls-files", "-z", "-v", "--stage"))
	if err != nil {
		return err
	}
	old := map[string]Entry{}
	for _, edit := range edits {
		if edit.Before.Exists() {
			old[edit.Path] = edit.Before
		}
	}
	for _, entry := range listing.Index {
		if entry.Skipped {
			delete(old, entry.Path)
		}
	}
	if g, err = m.removeCutShort(ctx, g, old); err != nil {
		return err
	}
	return g.checkOutMissing(ctx)
}

// removeCutShort removes the files that have only the start of their entry's content, and returns g with an index of just those entries.
func (m *Move) removeCutShort(ctx context.Context, g git, entries map[string]Entry) (git, error) {
	var lines strings.Builder
	for name, entry := range entries {
		fmt.Fprintf(&lines, "%s %s\t%s\x00", entry.Mode, entry.ID, name)
	}
	index := m.file("index-undo")
	if err := errors.Join(safefs.RemoveFile(index), safefs.RemoveFile(index+".lock")); err != nil {
		return g, err
	}
	g = g.withIndex(index)
	if _, err := g.feed(ctx, lines.String(), "update-index", "-z", "--index-info"); err != nil {
		return g, err
	}
	return g, m.checkout.removeTruncated(ctx, g)
}
