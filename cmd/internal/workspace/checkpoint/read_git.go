package checkpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/runner"
)

// readPosition also returns the repository's object format.
func (r *reading) readPosition(ctx context.Context) (format gitops.ObjectFormat, err error) {
	git, own := r.store.w.Project.Git, r.store.w.Record.Branch
	branch, err := r.checkout.QuickBranch(ctx)
	if err != nil {
		return "", err
	}
	r.Branch, r.Own = snapshot.Name(branch), snapshot.Name(own)
	if r.Tip, err = git.QuickTip(ctx, own); err != nil {
		return "", err
	}
	if r.Commit = r.Tip; branch != own {
		if r.Commit, err = r.checkout.Head(ctx); err != nil {
			return "", err
		}
	}
	if known := cmp.Or(r.Commit, r.Tip); known != "" {
		return known.Format(), r.readOperation(ctx, known)
	}
	return git.Format(ctx)
}

// readOperation records an unfinished operation, with the commits that it names. anyID only gives their format.
func (r *reading) readOperation(ctx context.Context, anyID gitops.OID) error {
	operation, err := r.checkout.OperationState(ctx)
	if err != nil || len(operation) == 0 {
		return err
	}
	var words []gitops.OID
	objectName := regexp.MustCompile(`\b[0-9a-f]{7,64}\b`)
	for _, content := range operation {
		for _, word := range objectName.FindAllString(content, -1) {
			words = append(words, gitops.OID(word))
		}
	}
	trial, err := r.store.openTrial(anyID)
	if err != nil {
		return err
	}
	defer trial.Close()
	commits, err := trial.FindCommits(ctx, slices.Compact(slices.Sorted(slices.Values(words))))
	r.Mentioned = slices.Compact(slices.Sorted(maps.Values(commits)))
	for _, name := range slices.Sorted(maps.Keys(operation)) {
		if !gitops.IsOperationRef(name) || commits[gitops.OID(operation[name])] != "" { // git does not protect what such a ref names
			r.Operation = append(r.Operation, operationPart{Name: snapshot.Name(name), Content: []byte(operation[name])})
		}
	}
	return err
}

type treeEntry struct {
	name string
	gitops.Entry
}

// readTree returns the entries of a commit, sorted by name.
func (s Store) readTree(ctx context.Context, commit gitops.OID) ([]treeEntry, error) {
	saved := cache(s.file("tree.cache"))
	data, known := saved.read(string(commit))
	if !known {
		files, err := s.w.Project.Git.Store().Tree(ctx, commit)
		if err != nil {
			return nil, err
		}
		for _, name := range snapshot.Files(files).Names() {
			data = append(data, files[name].Mode+" "+string(files[name].ID)+" "+name+"\x00"...)
		}
		saved.write(string(commit), data)
	}
	text := string(data)
	entries := make([]treeEntry, strings.Count(text, "\x00"))
	for i := range entries {
		var id string
		entries[i].Mode, text, _ = strings.Cut(text, " ")
		id, text, _ = strings.Cut(text, " ")
		entries[i].name, text, _ = strings.Cut(text, "\x00")
		entries[i].ID = gitops.OID(id)
	}
	return entries, nil
}

func (r *reading) committedFiles() snapshot.Files {
	files := make(snapshot.Files, len(r.committed))
	for _, entry := range r.committed {
		files[entry.name] = entry.Entry
	}
	return files
}

// readIndex records how the index differs from the commit. It starts git only if one of them has changed.
func (r *reading) readIndex(ctx context.Context) error {
	saved, key, now := cache(r.store.file("index.cache")), string(r.Commit), time.Now()
	path := filepath.Join(r.checkout.GitDir, "index")
	if info, err := os.Lstat(path); err == nil { // git takes a missing one as empty
		key += " " + snapshot.Stamp(info, now)
	}
	if data, known := saved.read(key); known {
		return json.Unmarshal(data, &r.Index)
	}
	entries, err := r.checkout.IndexEntries(ctx)
	if runner.Exited(err, 128) {
		return refusal.New(refusal.UnreadableIndex, "git can't read the index of %s", r.store.w.Record.Branch).Because(err).
			Then("if it is damaged, move %s aside, then run the command again; an undo gives back the checkpoint's index", path)
	} else if err != nil {
		return err
	}
	r.Index = indexChanges(r.committed, entries)
	data, err := json.Marshal(r.Index)
	saved.write(key, data)
	return err
}

// indexChanges returns the paths at which an index differs from a commit. Both are sorted by name.
func indexChanges(committed []treeEntry, index []gitops.Indexed) (changes []indexPath) {
	for len(committed)+len(index) > 0 {
		var next treeEntry
		if len(index) == 0 || (len(committed) > 0 && committed[0].name <= index[0].Path) {
			next, committed = committed[0], committed[1:]
		} else {
			next.name = index[0].Path
		}
		if len(index) > 0 && index[0] == (gitops.Indexed{Path: next.name, Entry: next.Entry, Stage: "0"}) {
			index = index[1:]
			continue
		}
		change := indexPath{Path: snapshot.Name(next.name)}
		for ; len(index) > 0 && index[0].Path == next.name; index = index[1:] {
			e := index[0]
			change.Stages = append(change.Stages, stage{
				Entry: e.Entry, Stage: e.Stage, Skipped: e.Skipped, Assumed: e.Assumed, Intended: e.Intended,
				Committed: e.Entry == next.Entry,
			})
		}
		changes = append(changes, change)
	}
	return changes
}

// keepStaged copies the staged blobs from the repository, which may prune them once they are unstaged.
func (r *reading) keepStaged(ctx context.Context) error {
	objects, repository := r.store.objects(), r.store.w.Project.Git.Store()
	ids := slices.DeleteFunc(stagedBlobs(r.Index), func(id gitops.OID) bool { return objects.Size(id) > 0 })
	missing, err := repository.Missing(ctx, ids) // as in a partial clone, which can fetch them
	if err != nil {
		return err
	}
	ids = slices.DeleteFunc(ids, func(id gitops.OID) bool { return missing[id] })
	return repository.ReadBlobs(ctx, ids, func(_ int, size int64, blob io.Reader) error {
		r.added += size
		_, err := objects.Put(r.tree.Format(), snapshot.Content{Reader: blob, Size: size})
		return err
	})
}
