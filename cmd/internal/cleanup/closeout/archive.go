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

// Archive moves a merged branch's records into the archive, in the worktree of its
// close-out workspace. It runs no git there, and leaves the commit to the workspace.
func Archive(ctx context.Context, p *repo.Project, name string) ([]Move, error) {
	w, err := findWork(ctx, p, name)
	if err != nil || len(w.records) == 0 {
		return []Move{}, err
	} else if !w.landed {
		return nil, refusal.New(refusal.NotFinished, "the records of %s are not on origin/%s yet", name, w.trunk.Name).
			Then("get the branch merged; `%s` tells when it is", runner.Join("fr", "isolation", "verify-merge", "--branch", name))
	}
	lock, err := workspace.Lock(ctx, p, w.chore)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	chore, err := workspace.ForBranch(p, w.chore)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(chore.CheckReady(), chore.Runtime().Touch()); err != nil {
		return nil, err
	}
	folder, err := snapshot.Open(chore.Record.Worktree, gitops.SHA1)
	if err != nil {
		return nil, err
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
			return nil, refusal.New(refusal.Tampered, "%s can't be archived", record).Because(err).Then("remove that link or file, then run the command again")
		} else if err != nil {
			return nil, err
		}
		if to != "" {
			moves, taken[to] = append(moves, Move{From: record, To: to}), true
		}
	}
	for _, move := range moves {
		if err := move.perform(folder); err != nil {
			return nil, err
		}
	}
	return moves, nil
}

// destination is "" for a record that has moved already. Where the archive has
// another file of its name, it gets a number.
func destination(folder *snapshot.Folder, record string, taken map[string]bool) (string, error) {
	source, exists, err := entryAt(folder, record)
	if err != nil || !exists {
		return "", err
	} else if !source.Exists() {
		return "", refusal.New(refusal.BadPath, "%s is no longer a file", folder.Path(record)).Then("restore it with git, then run the command again")
	}
	plain := archiveFolder + strings.TrimPrefix(record, recordsFolder)
	for to, number := plain, 2; ; number++ {
		// The same content there is a move that was cut short.
		if present, exists, err := entryAt(folder, to); err != nil || (!taken[to] && (!exists || present == source)) {
			return to, err
		}
		to = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(plain, path.Ext(plain)), number, path.Ext(plain))
	}
}

// entryAt gives the zero entry for anything but a file or link.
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

// perform removes the record only once its copy is on disk.
func (m Move) perform(folder *snapshot.Folder) error {
	if _, err := folder.Stream(m.From, func(content snapshot.Content) error { return folder.Put(m.To, content) }); err != nil {
		return err
	}
	if err := folder.Remove(m.From); err != nil {
		return err
	}
	// Like git, leave no empty folder. One with anything in it can't be removed.
	for dir := path.Dir(m.From); strings.HasPrefix(dir, recordsFolder) && folder.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}
