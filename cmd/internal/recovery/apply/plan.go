// Package apply changes a set of files in a working tree, either completely or not at all, and can revert the change.
//
// Plan checks every path that will change. Prepare backs up those files and writes the journal. From then on, however
// Apply is interrupted, Revert can restore the tree from the journal and the backups alone.
package apply

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

// Step is the change to one file or link. A zero Before means that it is added, and a zero After that it is deleted.
type Step struct {
	Path   snapshot.Name `json:"path"`
	Before gitops.Entry  `json:"before"`
	After  gitops.Entry  `json:"after"`
	// Indexed is the old file, if it was outside a sparse checkout and so existed only in the index. Before is then zero.
	Indexed gitops.Entry `json:"indexed,omitzero"`
}

// Folder is a folder that the change may remove.
type Folder struct {
	Path snapshot.Name `json:"path"`
	Mode fs.FileMode   `json:"mode"`
}

// Change is the content of the journal. With the backups, it is all that Revert needs.
type Change struct {
	Steps []Step `json:"steps"`
	// Made lists the folders that the change creates. Emptied lists the folders that it removes if they end up empty.
	Made    []snapshot.Name `json:"made"`
	Emptied []Folder        `json:"emptied"`
	// Temporary is the name under which each file is written before it is renamed into place.
	Temporary string `json:"temporary"`
}

// Plan works out how to turn the files in from into the files in to. obstacles lists anything else in the tree that the
// change would destroy, such as an ignored file.
func Plan(ctx context.Context, tree *snapshot.Folder, from, to snapshot.Files) (change Change, obstacles []string, err error) {
	names := snapshot.Differing(from, to)
	onDisk, err := tree.Read(ctx, names)
	if err != nil {
		return change, nil, err
	}
	p := planner{tree: tree, deleted: map[string]bool{}, made: map[string]bool{}, emptied: map[string]fs.FileMode{}}
	change.Temporary = ".fr-" + snapshot.NewID()
	removed := map[string]bool{}
	for _, name := range names {
		if !to[name].Exists() {
			removed[strings.ToLower(name)] = true
		}
	}
	for _, name := range names {
		switch {
		case onDisk[name].Exists() && !from[name].Exists() && removed[strings.ToLower(name)]:
			// On a case-insensitive file system, this is the same file as one that is about to be deleted.
			p.obstacles = append(p.obstacles, name)
		case onDisk[name] == to[name]:
		case onDisk[name].Exists() && onDisk[name] != from[name]:
			p.obstacles = append(p.obstacles, name)
		default:
			step := Step{Path: snapshot.Name(name), Before: onDisk[name], After: to[name]}
			if !onDisk[name].Exists() {
				step.Indexed = from[name]
			}
			change.Steps = append(change.Steps, step)
			p.deleted[name] = !to[name].Exists()
		}
	}
	for _, step := range change.Steps {
		if !step.After.Exists() {
			err = p.recordEmptiedParents(string(step.Path))
		} else if !step.Before.Exists() {
			err = p.planNewFile(string(step.Path))
		}
		if err != nil {
			return change, nil, err
		}
	}
	change.Made = snapshot.Names(slices.Sorted(maps.Keys(p.made)))
	for _, name := range slices.Sorted(maps.Keys(p.emptied)) {
		change.Emptied = append(change.Emptied, Folder{Path: snapshot.Name(name), Mode: p.emptied[name]})
	}
	slices.Sort(p.obstacles)
	return change, slices.Compact(p.obstacles), nil
}

type planner struct {
	tree      *snapshot.Folder
	deleted   map[string]bool
	made      map[string]bool
	emptied   map[string]fs.FileMode
	obstacles []string
}

// recordEmptiedParents records the folders above a deleted file, with their modes, so that Revert can recreate them.
func (p *planner) recordEmptiedParents(name string) error {
	for dir := path.Dir(name); dir != "." && p.emptied[dir] == 0; dir = path.Dir(dir) {
		info, err := p.tree.Lstat(dir)
		if err != nil {
			return err
		}
		p.emptied[dir] = info.Mode()
	}
	return nil
}

// planNewFile records what is in the way of a new file, and which folders must be created or removed for it.
func (p *planner) planNewFile(name string) error {
	info, err := p.tree.Lstat(name)
	switch {
	case snapshot.IsAbsent(err):
		return p.planParents(name)
	case err != nil:
		return err
	case !info.IsDir():
		p.obstacles = append(p.obstacles, name)
		return nil
	}
	return filepath.WalkDir(p.tree.Path(name), func(file string, entry fs.DirEntry, err error) error {
		inner := name + strings.TrimPrefix(file, p.tree.Path(name))
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			info, err := entry.Info()
			if err == nil {
				p.emptied[inner] = info.Mode()
			}
			return err
		case !p.deleted[inner]:
			p.obstacles = append(p.obstacles, inner)
		}
		return nil
	})
}

// planParents records the missing folders above a new file, or the file that is in their way.
func (p *planner) planParents(name string) error {
	for dir := path.Dir(name); dir != "." && !p.made[dir]; dir = path.Dir(dir) {
		info, err := p.tree.Lstat(dir)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, snapshot.ErrBlocked), p.deleted[dir]:
			p.made[dir] = true
		case err == nil && !info.IsDir():
			p.obstacles = append(p.obstacles, dir)
			return nil
		default:
			return err
		}
	}
	return nil
}

// beforeAndAfter returns the changed files as they are before the change and after it.
func (c Change) beforeAndAfter() (before, after snapshot.Files) {
	before, after = snapshot.Files{}, snapshot.Files{}
	for _, step := range c.Steps {
		if step.Before.Exists() {
			before[string(step.Path)] = step.Before
		}
		if step.After.Exists() {
			after[string(step.Path)] = step.After
		}
	}
	return before, after
}

// OnlyIndexed returns the old entries of the changed files that were outside a sparse checkout.
func (c Change) OnlyIndexed() snapshot.Files {
	files := snapshot.Files{}
	for _, step := range c.Steps {
		if step.Indexed.Exists() {
			files[string(step.Path)] = step.Indexed
		}
	}
	return files
}

func (c Change) names() []string {
	names := make([]string, len(c.Steps))
	for i, step := range c.Steps {
		names[i] = string(step.Path)
	}
	return names
}
