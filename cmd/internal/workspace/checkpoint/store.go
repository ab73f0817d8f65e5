package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// folder holds a file for each checkpoint, and the blobs that they share.
type folder string

func folderIn(runtime state.Runtime) folder { return folder(runtime.File("checkpoints")) }

func (f folder) file(name string) string { return filepath.Join(string(f), name) }

func (f folder) recordFile(id ID) string { return f.file(id.String() + ".json") }

func (f folder) objects() snapshot.Objects { return snapshot.Objects(f.file("objects")) }

// IDs lists the ids in rising order.
func (f folder) IDs() (ids []ID, _ error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		name, isJSON := strings.CutSuffix(entry.Name(), ".json")
		if number, err := strconv.Atoi(name); isJSON && err == nil {
			ids = append(ids, ID(number))
		}
	}
	slices.Sort(ids)
	return ids, err
}

func (f folder) readRecord(id ID) (record, error) {
	r, err := state.ReadDocument[record](f.recordFile(id))
	if err == nil && (!r.Contents.IsFull() || r.ID != id) {
		err = &state.CorruptError{Path: f.recordFile(id), Cause: errors.New("it does not describe that checkpoint")}
	}
	return r, err
}

// isLost reports whether a record or a blob is gone or damaged, as after a crash of the machine. Any other failure may pass.
func isLost(err error) bool {
	_, damaged := errors.AsType[*state.CorruptError](err)
	return damaged || errors.Is(err, fs.ErrNotExist)
}

// records returns those that are not lost, the oldest first.
func (f folder) records() (records []record, _ error) {
	ids, err := f.IDs()
	for _, id := range ids {
		if r, err := f.readRecord(id); err == nil {
			records = append(records, r)
		} else if !isLost(err) {
			return nil, err
		}
	}
	return records, err
}

// newest returns the newest record, and the id for the next. The record is zero if there is none, or it is lost.
func (f folder) newest() (_ record, next ID, _ error) {
	ids, err := f.IDs()
	if len(ids) == 0 {
		return record{}, 1, err
	}
	last := ids[len(ids)-1]
	r, err := f.readRecord(last)
	if isLost(err) {
		return record{}, last + 1, nil
	}
	return r, last + 1, err
}

// write waits for the disk only for a checkpoint that is about to be the only copy of something.
func (f folder) write(r record) error {
	r.Version = state.Version
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return safefs.File{Data: append(data, '\n'), Mode: 0o600, SkipSync: r.Kind != BeforeUndo}.Write(f.recordFile(r.ID))
}

// Store is the checkpoints of one workspace.
type Store struct {
	folder
	w workspace.Workspace
	// id is that of the runtime folder.
	id string
}

// Of returns a workspace's checkpoints.
func Of(w workspace.Workspace) Store {
	return Store{folder: folderIn(w.Runtime()), w: w, id: w.Record.ID()}
}

// CommandLine returns the shell-quoted fr command with these words, for this workspace.
func (s Store) CommandLine(words ...string) string {
	return runner.Join(slices.Concat([]string{"fr"}, words, []string{"-b", s.w.Record.Branch})...)
}

// lock takes the lock that each change of the store needs. It does not bring back the runtime folder of a workspace that was removed.
func (s Store) lock(ctx context.Context) (*state.Lock, error) {
	for _, dir := range []string{string(s.folder), string(s.objects())} {
		if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	return state.LockFile(ctx, s.file("lock"), "another checkpoint or undo of "+s.w.Record.Branch)
}

// find returns a checkpoint with its contents.
func (s Store) find(id ID) (record, contents, error) {
	r, err := s.readRecord(id)
	if errors.Is(err, fs.ErrNotExist) {
		return r, contents{}, s.refuseMissing("%s has no checkpoint %s", s.w.Record.Branch, id)
	}
	var c contents
	if err == nil {
		c, err = s.readContents(r.Contents)
	}
	if isLost(err) {
		err = s.refuseDamaged(id, err)
	}
	return r, c, err
}

func (s Store) refuseDamaged(id ID, cause error) error {
	return refusal.New(refusal.DamagedRecord, "checkpoint %s of %s can't be read; nothing was changed", id, s.w.Record.Branch).
		Because(cause).Then("name another from `%s`", s.CommandLine("checkpoint", "list"))
}

// openTrial returns a scratch repository that has the objects of both the repository and the store. anyID only gives their format.
func (s Store) openTrial(anyID gitops.OID) (*gitops.Trial, error) {
	trial, err := s.w.Project.Git.OpenTrial(anyID)
	if err != nil {
		return nil, err
	} else if err := trial.Borrow(string(s.objects())); err != nil {
		trial.Close()
		return nil, err
	}
	return trial, nil
}
