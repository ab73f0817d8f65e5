package closeout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/runner"
)

// Move is a record that was archived.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Archive moves a merged branch's records into the archive folder, in the workspace of the archive branch that Pickup
// names. It runs no git command in that worktree: the caller commits the result from inside the workspace.
func Archive(ctx context.Context, p *repo.Project, name string) ([]Move, error) {
	w, err := findArchiveWork(ctx, p, name)
	if err != nil || len(w.records) == 0 {
		return []Move{}, err
	} else if !w.landed {
		return nil, refusal.New(refusal.NotFinished, "the records of %s are not on %s yet", name, w.defaultBranch).
			Then("get the branch merged; `%s` checks that it is",
				runner.Join("fr", "isolation", "verify-merge", "--branch", name))
	}
	lock, err := workspace.Lock(ctx, p, w.archiveBranch)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	archiveWorkspace, err := workspace.ForBranch(p, w.archiveBranch)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(archiveWorkspace.CheckReady(), archiveWorkspace.Runtime().Touch()); err != nil {
		return nil, err
	}
	folder, err := snapshot.Open(archiveWorkspace.Record.Worktree, gitops.SHA1)
	if err != nil {
		return nil, fmt.Errorf("open the worktree of %s: %w", w.archiveBranch, err)
	}
	defer folder.Close()
	folder.Durable = true
	return moveAll(folder, w.paths())
}

// moveAll plans every move before the first, so that a refusal changes nothing.
func moveAll(folder *snapshot.Folder, records []string) ([]Move, error) {
	moves, taken := []Move{}, map[string]bool{}
	for _, record := range records {
		to, err := destination(folder, record, taken)
		if errors.Is(err, snapshot.ErrBlocked) {
			return nil, refusal.New(refusal.PlantedLink, "%s can't be archived", record).
				Because(err).Then("remove that link or file, then run the command again")
		} else if err != nil {
			return nil, err
		}
		if to != "" {
			moves, taken[to] = append(moves, Move{From: record, To: to}), true
		}
	}
	for _, move := range moves {
		if err := move.perform(folder); err != nil {
			return nil, fmt.Errorf("move %s to %s: %w", move.From, move.To, err)
		}
	}
	return moves, nil
}

// destination returns the path in the archive for a record, or "" if the record was moved already. If the archive has a
// different file of that name, or an earlier move has taken the name, a number is added to it.
func destination(folder *snapshot.Folder, record string, taken map[string]bool) (string, error) {
	source, exists, err := entryAt(folder, record)
	if err != nil || !exists {
		return "", err
	} else if !source.Exists() {
		return "", refusal.New(refusal.BadPath, "%s is no longer a file", folder.Path(record)).
			Then("restore it with git, then run the command again")
	}
	plain := archiveFolder + strings.TrimPrefix(record, recordsFolder)
	for to, number := plain, 2; ; number++ {
		// A file with the same content is the copy that an interrupted move made, so its name is reused.
		if present, exists, err := entryAt(folder, to); err != nil || (!taken[to] && (!exists || present == source)) {
			return to, err
		}
		to = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(plain, path.Ext(plain)), number, path.Ext(plain))
	}
}

// entryAt returns the mode and hash of a file or symbolic link. For anything else that exists, the entry is zero.
func entryAt(folder *snapshot.Folder, name string) (entry gitops.Entry, exists bool, err error) {
	if _, err := folder.Lstat(name); errors.Is(err, fs.ErrNotExist) {
		return entry, false, nil
	} else if err != nil {
		return entry, false, err
	}
	entry, err = folder.Stream(name, func(content snapshot.Content) error {
		_, err := io.Copy(io.Discard, content)
		return err
	})
	return entry, true, err
}

// perform copies the record, and removes the original only after the copy is on disk.
func (m Move) perform(folder *snapshot.Folder) error {
	if _, err := folder.Stream(m.From, func(content snapshot.Content) error { return folder.Put(m.To, content) }); err != nil {
		return err
	}
	if err := folder.Remove(m.From); err != nil {
		return err
	}
	// Remove the folders that are now empty, as git does. Remove fails at the first folder that is not empty.
	for dir := path.Dir(m.From); strings.HasPrefix(dir, recordsFolder) && folder.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}
