package gitops

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fr/state/safefs"
)

// The parts of a git folder that describe an unfinished operation. Each is a file or a folder. The refs may be in a reftable instead.
var (
	operationRefs = []string{
		"CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "MERGE_AUTOSTASH", "BISECT_HEAD", "BISECT_EXPECTED_REV",
		"refs/bisect", "refs/rewritten",
	}
	operationFiles = []string{
		"MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "SQUASH_MSG", "rebase-merge", "rebase-apply", "sequencer",
		"BISECT_LOG", "BISECT_START", "BISECT_TERMS", "BISECT_NAMES", "BISECT_ANCESTORS_OK", "BISECT_FIRST_PARENT",
	}
)

// OperationState is all that git knows of an unfinished merge, rebase or the like. It maps the name of each file in the git folder to its
// content, and the name of each ref to its commit.
type OperationState map[string]string

// Operation returns the one that the state describes, or NoOperation.
func (s OperationState) Operation() Operation {
	for _, indicator := range operationIndicators {
		for name := range s {
			if top, _, _ := strings.Cut(name, "/"); top == indicator.file {
				return indicator.operation
			}
		}
	}
	return NoOperation
}

// IsOperationRef reports whether a name in an OperationState is that of a ref.
func IsOperationRef(name string) bool {
	return slices.ContainsFunc(operationRefs, func(part string) bool { return name == part || strings.HasPrefix(name, part+"/") })
}

// OperationState reads the state. It follows no link, and starts no process unless the refs are in a reftable.
func (c Checkout) OperationState(ctx context.Context) (OperationState, error) {
	found, parts := OperationState{}, operationFiles
	if lacks(c.GitDir, "reftable") {
		parts = slices.Concat(parts, operationRefs)
	} else {
		refs, err := c.ReftableRefs(ctx, operationRefs...)
		if err != nil {
			return nil, err
		}
		for name, value := range refs {
			if IsOperationRef(name) {
				found[name] = string(value)
			}
		}
	}
	for _, part := range parts {
		err := filepath.WalkDir(filepath.Join(c.GitDir, part), func(file string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			name := strings.TrimPrefix(file, c.GitDir+"/")
			data, err := safefs.ReadFileIn(c.GitDir, name, 64<<20)
			if found[name] = string(data); IsOperationRef(name) {
				found[name] = strings.TrimSpace(found[name])
			}
			return err
		})
		if err != nil && !safefs.IsAbsent(err) {
			return nil, err
		}
	}
	return found, nil
}

// SetOperationState replaces the state, which is now old. It can be repeated after a failure, with the state as it is then.
func (c Checkout) SetOperationState(ctx context.Context, old, next OperationState, reason string) error {
	root, err := os.OpenRoot(c.GitDir)
	if err != nil {
		return err
	}
	defer root.Close()
	names := maps.Clone(old)
	maps.Copy(names, next)
	for name := range names {
		before, existed := old[name]
		switch content, wanted := next[name]; {
		case existed == wanted && before == content:
		case IsOperationRef(name):
			err = errors.Join(err, c.SetOwnRef(ctx, name, RefValue(content), reason))
		case wanted:
			err = errors.Join(err, root.MkdirAll(path.Dir(name), 0o777), safefs.File{Data: []byte(content)}.WriteIn(root, name))
		default:
			err = errors.Join(err, root.Remove(name))
		}
	}
	for _, folder := range []string{"rebase-merge", "rebase-apply", "sequencer"} { // to git, even an empty one is an operation
		if !slices.ContainsFunc(slices.Collect(maps.Keys(next)), func(name string) bool { return strings.HasPrefix(name, folder+"/") }) {
			err = errors.Join(err, root.RemoveAll(folder))
		}
	}
	if err != nil || maps.Equal(old, next) {
		return err
	}
	return c.SetOwnRef(ctx, "AUTO_MERGE", "", reason) // it describes the old operation's conflicts
}
