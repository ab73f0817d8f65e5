// Package apply changes a set of files in a working tree all at once or not at
// all, and can take the change back.
//
// Plan checks every target. Prepare backs them up and writes the journal. From
// then on, whatever stops Apply, Revert restores the tree from those two alone.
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

// Step is the change of one file or link. The zero Entry stands for none.
type Step struct {
	Path   snapshot.Name `json:"path"`
	Before gitops.Entry  `json:"before"`
	After  gitops.Entry  `json:"after"`
}

// Folder is a folder that the change may remove.
type Folder struct {
	Path snapshot.Name `json:"path"`
	Mode fs.FileMode   `json:"mode"`
}

// Change is the journal: all that is needed to take a change back, but for the backups.
type Change struct {
	Steps []Step `json:"steps"`
	// Made are the folders that it adds, and Emptied those that go if nothing is left in them.
	Made    []snapshot.Name `json:"made"`
	Emptied []Folder        `json:"emptied"`
	// Temporary is the name under which a file is written before it replaces its target.
	Temporary string `json:"temporary"`
}

// Plan works out how to turn the files from into the files to. Each obstacle
// is something else in the tree, such as an ignored file, that this would destroy.
func Plan(ctx context.Context, tree *snapshot.Folder, from, to snapshot.Files) (change Change, obstacles []string, err error) {
	names := snapshot.Differing(from, to)
	onDisk, err := tree.Read(ctx, names)
	if err != nil {
		return change, nil, err
	}
	p := planner{tree: tree, leaving: map[string]bool{}, made: map[string]bool{}, emptied: map[string]fs.FileMode{}}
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
			// Where letter case does not count, this is the file that is about to be removed.
			p.obstacles = append(p.obstacles, name)
		case onDisk[name] == to[name]:
		case onDisk[name].Exists() && onDisk[name] != from[name]:
			p.obstacles = append(p.obstacles, name)
		default:
			change.Steps = append(change.Steps, Step{Path: snapshot.Name(name), Before: onDisk[name], After: to[name]})
			p.leaving[name] = !to[name].Exists()
		}
	}
	for _, step := range change.Steps {
		if !step.After.Exists() {
			err = p.noteParents(string(step.Path))
		} else if !step.Before.Exists() {
			err = p.makeRoom(string(step.Path))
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
	leaving   map[string]bool
	made      map[string]bool
	emptied   map[string]fs.FileMode
	obstacles []string
}

func (p *planner) noteParents(name string) error {
	for dir := path.Dir(name); dir != "." && p.emptied[dir] == 0; dir = path.Dir(dir) {
		info, err := p.tree.Lstat(dir)
		if err != nil {
			return err
		}
		p.emptied[dir] = info.Mode()
	}
	return nil
}

// makeRoom checks that a new file can have its name.
func (p *planner) makeRoom(name string) error {
	info, err := p.tree.Lstat(name)
	switch {
	case snapshot.Absent(err):
		return p.makeParents(name)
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
		case !p.leaving[inner]:
			p.obstacles = append(p.obstacles, inner)
		}
		return nil
	})
}

func (p *planner) makeParents(name string) error {
	for dir := path.Dir(name); dir != "." && !p.made[dir]; dir = path.Dir(dir) {
		info, err := p.tree.Lstat(dir)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, snapshot.ErrBlocked), p.leaving[dir]:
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

// sides returns the files as they are before and after.
func (c Change) sides() (before, after snapshot.Files) {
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

func (c Change) names() []string {
	names := make([]string, len(c.Steps))
	for i, step := range c.Steps {
		names[i] = string(step.Path)
	}
	return names
}
