package landed

import (
	"context"
	"maps"
	"slices"

	"fr/gitops"
)

// version is a file's content on the default branch, from one commit until the next change.
type version struct {
	gitops.Entry
	// since is the mainline index of the commit that introduced the version.
	since int
}

// trace fills in each file's versions along the mainline, beginning with the
// one in its first commit and following renames.
func (w work) trace(ctx context.Context, history *gitops.History, line []gitops.OID) error {
	log := pathLog{
		branchPaths: map[string]bool{}, versions: map[string][]version{},
		renames: map[int]map[string]string{}, newNames: map[string]bool{},
	}
	previous := w.base
	for _, commit := range line {
		log.line = append(log.line, gitops.Comparison{From: previous, To: commit})
		previous = commit
	}
	for _, f := range w.files {
		log.branchPaths[f.path] = true
	}
	for paths := slices.Collect(maps.Keys(log.branchPaths)); len(paths) > 0; paths = log.unreadNewNames(paths) {
		if err := log.read(ctx, history, paths); err != nil {
			return err
		}
	}
	for _, f := range w.files {
		f.versions = log.follow(f)
		// If the branch renamed the file without editing it, any file with the new name would seem to hold that
		// change. So forget the old content, unless the mainline also renamed a file to that name.
		if !f.net.from.Exists() && f.inBase.ID == f.net.to.ID && !log.newNames[f.path] {
			f.inBase = gitops.Entry{}
		}
	}
	return nil
}

// pathLog is what the mainline did to some paths.
type pathLog struct {
	line []gitops.Comparison
	// branchPaths is the set of paths that the branch touched.
	branchPaths map[string]bool
	versions    map[string][]version
	// renames maps old names to new ones, for each mainline index at which a path was removed.
	renames  map[int]map[string]string
	newNames map[string]bool
}

func (l *pathLog) read(ctx context.Context, history *gitops.History, paths []string) error {
	edits, err := history.Edits(ctx, l.line, paths)
	if err != nil {
		return err
	}
	wanted := make(map[string]bool, len(paths))
	for _, path := range paths {
		wanted[path] = true
	}
	// Finding renames reads whole files, so do it only for commits that removed one of the paths.
	var removals []gitops.Comparison
	indexes := map[gitops.OID]int{}
	for index, comparison := range l.line {
		for _, edit := range edits[comparison.To] {
			if !wanted[edit.Path] {
				continue
			}
			l.versions[edit.Path] = append(l.versions[edit.Path], version{edit.After, index})
			if !edit.After.Exists() && l.renames[index] == nil {
				l.renames[index], indexes[comparison.To] = map[string]string{}, index
				removals = append(removals, comparison)
			}
		}
	}
	renamed, err := history.EditsAndRenames(ctx, removals)
	for commit, edits := range renamed {
		for _, edit := range edits {
			if edit.RenamedFrom != "" {
				l.renames[indexes[commit]][edit.RenamedFrom] = edit.Path
				l.newNames[edit.Path] = true
			}
		}
	}
	return err
}

// unreadNewNames returns the names to which the paths were renamed, except those that have already been read.
func (l *pathLog) unreadNewNames(paths []string) []string {
	names := map[string]bool{}
	for _, path := range paths {
		for _, v := range l.versions[path] {
			if name, renamed := l.renames[v.since][path]; renamed && l.versions[name] == nil {
				names[name] = true
			}
		}
	}
	return slices.Collect(maps.Keys(names))
}

// follow returns a file's versions along the mainline, across renames.
func (l *pathLog) follow(f *file) []version {
	versions := []version{{Entry: f.net.from}}
	for path, rest := f.path, l.versions[f.path]; len(rest) > 0; {
		next := rest[0]
		// A rename to another of the branch's paths is the branch's own, or its
		// revert, and is judged as a deletion here and an addition there.
		if name, renamed := l.renames[next.since][path]; renamed && (name == f.path || !l.branchPaths[name]) {
			path, rest = name, l.versions[name]
			rest = rest[slices.IndexFunc(rest, func(v version) bool { return v.since == next.since }):]
			continue
		}
		if next.since == 0 {
			versions[0] = next
		} else if next.Entry != versions[len(versions)-1].Entry {
			versions = append(versions, next)
		}
		rest = rest[1:]
	}
	return versions
}
