package checkpoint

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
)

// contents is a whole state. Its lists are sorted by name, so equal states are stored as the same blob.
type contents struct {
	position
	// Files and Index are the differences from Commit.
	Files []file      `json:"files"`
	Index []indexPath `json:"index"`
	// Usual has the permissions of the files that are not listed.
	Usual usualPermissions `json:"usual"`
	// LeftOut has the files whose content is unknown, and Nested the folders of the submodules and other repositories.
	LeftOut []snapshot.Name `json:"left_out"`
	Nested  []snapshot.Name `json:"nested"`
	// Rules tell a file that was ignored from a new one.
	Rules ignoreRules `json:"rules,omitzero"`
}

// position is where in its history a workspace is.
type position struct {
	// Branch is the one that is checked out, or "".
	Branch snapshot.Name `json:"branch"`
	Commit gitops.OID    `json:"commit"`
	// Own is the workspace's branch, and Tip its commit. During a rebase, that is not the one checked out.
	Own       snapshot.Name   `json:"own"`
	Tip       gitops.OID      `json:"tip"`
	Operation []operationPart `json:"operation"`
	// Mentioned lists the commits that the operation refers to.
	Mentioned []gitops.OID `json:"mentioned"`
}

// operationPart is one entry of a gitops.OperationState.
type operationPart struct {
	Name    snapshot.Name `json:"name"`
	Content []byte        `json:"content"`
}

// file is a file or link. A zero Entry means that there is none.
type file struct {
	Path        snapshot.Name `json:"path"`
	Entry       gitops.Entry  `json:"entry,omitzero"`
	Permissions fs.FileMode   `json:"permissions,omitempty"`
	// Committed means that only the permissions differ, so the commit has the blob.
	Committed bool `json:"committed,omitempty"`
}

// indexPath is all that an index has for a path, which may be nothing.
type indexPath struct {
	Path   snapshot.Name `json:"path"`
	Stages []stage       `json:"stages"`
}

// stage is a gitops.Indexed without its path.
type stage struct {
	Entry    gitops.Entry `json:"entry"`
	Stage    string       `json:"stage"`
	Skipped  bool         `json:"skipped,omitempty"`
	Assumed  bool         `json:"assumed,omitempty"`
	Intended bool         `json:"intended,omitempty"`
	// Committed means that only the flags or the stage differ, so the commit has the blob.
	Committed bool `json:"committed,omitempty"`
}

func (s stage) hasOwnBlob() bool {
	return !s.Committed && !s.Intended && s.Entry.Mode != gitops.ModeSubmodule
}

type usualPermissions struct {
	File       fs.FileMode `json:"file"`
	Executable fs.FileMode `json:"executable"`
}

func (u usualPermissions) of(entry gitops.Entry) fs.FileMode {
	switch entry.Mode {
	case gitops.ModeFile:
		return u.File
	case gitops.ModeExecutable:
		return u.Executable
	}
	return 0
}

func (f folder) readContents(id gitops.OID) (c contents, _ error) {
	text, err := f.objects().Read(id)
	if _, unreadable := err.(*fs.PathError); unreadable { //nolint:errorlint // Read returns the system's errors as they are
		return c, err
	} else if err == nil {
		err = json.Unmarshal([]byte(text), &c)
	}
	if err != nil {
		return c, &state.CorruptError{Path: f.objects().Path(id), Cause: err}
	}
	return c, nil
}

func (f folder) writeContents(format gitops.ObjectFormat, c contents) (gitops.OID, error) {
	data, err := json.Marshal(c)
	if err != nil {
		return "", err
	} else if id := format.BlobID(data); f.objects().Size(id) > 0 {
		return id, nil
	}
	return f.objects().Put(format, snapshot.Content{Reader: bytes.NewReader(data), Size: int64(len(data))})
}

// commits returns the commits that the state needs.
func (p position) commits() []gitops.OID {
	all := slices.Compact(slices.Sorted(slices.Values(append([]gitops.OID{p.Commit, p.Tip}, p.Mentioned...))))
	return slices.DeleteFunc(all, func(id gitops.OID) bool { return id == "" })
}

func (p position) operation() gitops.OperationState {
	operation := gitops.OperationState{}
	for _, part := range p.Operation {
		operation[string(part.Name)] = string(part.Content)
	}
	return operation
}

// blobs returns those that the state needs, and that its commit may not have.
func (c contents) blobs() (ids []gitops.OID) {
	for _, f := range c.Files {
		if f.Entry.Exists() && !f.Committed {
			ids = append(ids, f.Entry.ID)
		}
	}
	return append(ids, stagedBlobs(c.Index)...)
}

func stagedBlobs(index []indexPath) (ids []gitops.OID) {
	for _, p := range index {
		for _, s := range p.Stages {
			if s.hasOwnBlob() {
				ids = append(ids, s.Entry.ID)
			}
		}
	}
	return ids
}

// uncommitted counts the paths with changes. A file that is outside a sparse checkout has none.
func (c contents) uncommitted() int {
	changed, sparse := map[snapshot.Name]bool{}, map[snapshot.Name]bool{}
	for _, p := range c.Index {
		if len(p.Stages) == 1 && p.Stages[0].Committed && p.Stages[0].Stage == "0" {
			sparse[p.Path] = p.Stages[0].Skipped
		} else {
			changed[p.Path] = true
		}
	}
	for _, f := range c.Files {
		if !f.Committed && (f.Entry.Exists() || !sparse[f.Path]) {
			changed[f.Path] = true
		}
	}
	return len(changed)
}

// files returns all the files, given those of the state's commit.
func (c contents) files(committed snapshot.Files) snapshot.Files {
	files := maps.Clone(committed)
	for _, f := range c.Files {
		files[string(f.Path)] = f.Entry
	}
	isUnknown := within(c.LeftOut)
	maps.DeleteFunc(files, func(name string, entry gitops.Entry) bool {
		return !entry.Exists() || entry.Mode == gitops.ModeSubmodule || isUnknown(name)
	})
	return files
}

// permissions returns those of each of the state's files.
func (c contents) permissions(files snapshot.Files) map[string]fs.FileMode {
	all := make(map[string]fs.FileMode, len(files))
	for name, entry := range files {
		all[name] = c.Usual.of(entry)
	}
	for _, f := range c.Files {
		all[string(f.Path)] = f.Permissions
	}
	return all
}

// index returns all the entries of the index, given those of the state's commit.
func (c contents) index(committed snapshot.Files) map[string][]gitops.Indexed {
	index := make(map[string][]gitops.Indexed, len(committed))
	for name, entry := range committed {
		index[name] = []gitops.Indexed{{Path: name, Entry: entry, Stage: "0"}}
	}
	for _, p := range c.Index {
		name := string(p.Path)
		delete(index, name)
		for _, s := range p.Stages {
			index[name] = append(index[name], gitops.Indexed{
				Path: name, Entry: s.Entry, Stage: s.Stage, Skipped: s.Skipped, Assumed: s.Assumed, Intended: s.Intended,
			})
		}
	}
	return index
}

// within returns a test for whether a path is one of the names, or is below one.
func within(lists ...[]snapshot.Name) func(string) bool {
	set := map[string]bool{}
	for _, name := range slices.Concat(lists...) {
		set[string(name)] = true
	}
	return func(name string) bool {
		for ; len(set) > 0 && name != "." && name != "/"; name = path.Dir(name) {
			if set[name] {
				return true
			}
		}
		return false
	}
}

// isRestoredIn reports whether the present already is this state, in all that this state knows.
func (c contents) isRestoredIn(present contents) bool {
	isUnknown := within(c.LeftOut, c.Nested)
	known := func(files []file) []file {
		return slices.DeleteFunc(slices.Clone(files), func(f file) bool { return isUnknown(string(f.Path)) })
	}
	return reflect.DeepEqual(c.position, present.position) && reflect.DeepEqual(c.Index, present.Index) && c.Usual == present.Usual &&
		slices.Equal(known(c.Files), known(present.Files)) &&
		!slices.ContainsFunc(present.LeftOut, func(name snapshot.Name) bool { return !isUnknown(string(name)) })
}
