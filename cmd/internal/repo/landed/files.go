package landed

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"fr/gitops"
)

// version is a file in one commit. The zero value means that the file is absent.
type version struct {
	path string
	gitops.Entry
}

func versionAt(path string, entry gitops.Entry) version {
	if !entry.Exists() {
		return version{}
	}
	return version{path, entry}
}

// step is what one of the branch's commits did to a file. For a merge, from is the side that was merged in.
type step struct {
	from, to version
	commit   *gitops.Commit
}

func (s step) isMerge() bool { return len(s.commit.Parents) > 1 }

// file is one path that the branch touched.
type file struct {
	path string
	// names is the file's earlier paths on the branch, newest first.
	names     []string
	base, tip version
	steps     []step
	// versions is what the file became on the mainline, oldest first. commits has the commit that made each one.
	versions []version
	commits  []gitops.Commit
	// current is the file's path on the mainline, as far as that has been followed.
	current string
}

// fileSet has the branch's files by path.
type fileSet map[string]*file

func (s fileSet) at(path string) *file {
	if s[path] == nil {
		s[path] = &file{path: path}
	}
	return s[path]
}

// readFiles returns the files that the branch touched, with their versions on the mainline since base, which is
// one of the merge bases.
func (h history) readFiles(ctx context.Context, q Question, bases []gitops.OID, base gitops.OID) (fileSet, error) {
	commits, err := h.Commits(ctx, []gitops.OID{q.Tip}, bases)
	if err != nil {
		return nil, err
	}
	if h.Shallow && slices.ContainsFunc(commits, func(c gitops.Commit) bool { return len(c.Parents) == 0 }) {
		return nil, errShallow
	}
	line, err := h.mainline(ctx, q.Default, base)
	if err != nil {
		return nil, err
	}
	own, mainline := withMergedSide(commits), withFirstParent(line)
	if len(mainline) > 0 {
		mainline[0].From = base
	}
	net := []gitops.Comparison{{From: base, To: q.Tip}}
	if err := h.fetchTrees(ctx, slices.Concat(own, withFirstParent(commits), net, mainline)); err != nil {
		return nil, err
	}
	files, err := h.readSteps(ctx, commits, own)
	if err != nil {
		return nil, err
	}
	if err := h.readEnds(ctx, files, net); err != nil {
		return nil, err
	}
	return files, h.readVersions(ctx, files, line, mainline)
}

// withMergedSide compares each of a branch's commits with its parent. For a merge, that is the parent from outside
// the branch, so that the difference has the branch's own work and nobody else's.
func withMergedSide(commits []gitops.Commit) []gitops.Comparison {
	comparisons, own := withFirstParent(commits), map[gitops.OID]bool{}
	for i, commit := range commits {
		own[commit.ID] = true
		for _, parent := range commit.Parents {
			if !own[parent] {
				comparisons[i].From = parent
			}
		}
	}
	return comparisons
}

// readSteps gathers the edits of the branch's commits by file. A file keeps its steps when it is renamed.
func (h history) readSteps(ctx context.Context, commits []gitops.Commit, own []gitops.Comparison) (fileSet, error) {
	edits, err := h.editsAndRenames(ctx, own, nil)
	if err != nil {
		return nil, err
	}
	touched := map[string]bool{}
	for _, edit := range slices.Concat(slices.Collect(maps.Values(edits))...) {
		touched[edit.Path] = true
	}
	merges := slices.DeleteFunc(slices.Clone(commits), func(c gitops.Commit) bool { return len(c.Parents) < 2 })
	mergedIn, err := h.editsAndRenames(ctx, withFirstParent(merges), touched)
	files := fileSet{}
	for _, commit := range commits {
		for _, edit := range mergedIn[commit.ID] {
			if old := files[edit.RenamedFrom]; old != nil { // someone else renamed it, so the old path is not the branch's concern
				files.at(edit.Path).inherit(old)
				delete(files, old.path)
			}
		}
		for _, edit := range edits[commit.ID] {
			f, before := files.at(edit.Path), versionAt(cmp.Or(edit.RenamedFrom, edit.Path), edit.Before)
			if edit.RenamedFrom != "" {
				old := files.at(edit.RenamedFrom)
				f.inherit(old)
				old.steps = append(old.steps, step{from: before, commit: &commit})
			}
			f.steps = append(f.steps, step{before, versionAt(edit.Path, edit.After), &commit})
		}
	}
	return files, err
}

// inherit gives f the past of the file that was renamed to it.
func (f *file) inherit(old *file) {
	if last := len(f.steps) - 1; last >= 0 && !f.steps[last].to.Exists() && slices.Contains(old.names, f.path) {
		f.steps = f.steps[:last] // the file has its old name again, so it was never deleted
	}
	f.names = slices.Concat([]string{old.path}, old.names)
	for _, s := range old.steps {
		if s.to.Exists() && !slices.Contains(f.steps, s) {
			f.steps = append(f.steps, s)
		}
	}
}

// readEnds finds each file in the merge base and in the tip, which net compares.
func (h history) readEnds(ctx context.Context, files fileSet, net []gitops.Comparison) error {
	edits, err := h.Edits(ctx, net, nil)
	if err != nil {
		return err
	}
	unchanged := maps.Clone(files)
	for _, edit := range edits[net[0].To] {
		f := files.at(edit.Path)
		f.base, f.tip = versionAt(f.path, edit.Before), versionAt(f.path, edit.After)
		delete(unchanged, f.path)
	}
	entries, err := h.Entries(ctx, net[0].From, slices.Collect(maps.Keys(unchanged)))
	for path, f := range unchanged {
		f.base, f.tip = versionAt(path, entries[path]), versionAt(path, entries[path])
	}
	// A file that the branch renamed starts from what the merge base has under an earlier name.
	for _, f := range files {
		f.current = f.path
		for _, name := range f.names {
			if old := files[name]; old != nil && f.tip.Exists() && !f.base.Exists() {
				f.current = name
				if old.base.path == name {
					f.base = old.base
				}
			}
		}
	}
	return err
}

// readVersions follows the files along the mainline.
func (h history) readVersions(ctx context.Context, files fileSet, line []gitops.Commit, mainline []gitops.Comparison) (err error) {
	var edits map[gitops.OID][]gitops.Edit
	paths, watchers := map[string]bool{}, map[string][]*file{}
	watch := func(path string, more ...*file) {
		paths[path] = true
		for _, f := range more {
			if !slices.Contains(watchers[path], f) {
				watchers[path] = append(watchers[path], f)
			}
		}
	}
	for _, f := range files {
		watch(f.path, f)
		watch(f.current, f)
	}
	// A rename gives another path to read, so repeat until there is no new one.
	for read := 0; read < len(paths); {
		read = len(paths)
		if edits, err = h.editsAndRenames(ctx, mainline, paths); err != nil {
			return err
		}
		for _, c := range mainline {
			for _, edit := range edits[c.To] {
				if paths[edit.RenamedFrom] {
					watch(edit.Path, watchers[edit.RenamedFrom]...)
				}
			}
		}
	}
	for _, commit := range line {
		for _, edit := range edits[commit.ID] {
			for _, f := range watchers[edit.Path] {
				if v, concerned := f.follow(edit, files[edit.Path]); concerned {
					f.versions, f.commits = append(f.versions, v), append(f.commits, commit)
				}
			}
		}
	}
	return nil
}

// follow returns what an edit on the mainline made of the file, if it concerns the file. target is the branch's file
// at the edit's path, or nil.
func (f *file) follow(edit gitops.Edit, target *file) (v version, concerned bool) {
	renamedByBranch := len(f.names) > 0 && f.tip.Exists()
	switch {
	case edit.RenamedFrom == f.current && target != nil && target != f && target.tip.Exists() && !renamedByBranch:
		return version{}, true // this is the branch's own rename, which is judged as a deletion here
	case edit.RenamedFrom == f.current || edit.Path == f.current:
	case edit.Path == f.path && edit.After.Exists() && (renamedByBranch || !f.newest().Exists()):
		f.base = version{} // git saw no rename, so this may be another file, and all of it must match
	default:
		return version{}, false
	}
	f.current = edit.Path
	return versionAt(edit.Path, edit.After), true
}

// newest is the file's last known version on the mainline.
func (f *file) newest() version {
	if len(f.versions) == 0 {
		return f.base
	}
	return f.versions[len(f.versions)-1]
}
