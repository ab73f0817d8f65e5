package landing

import (
	"context"
	"maps"
	"slices"

	"fr/gitops"
)

// change is a difference between two versions of a file.
type change struct{ from, to gitops.Entry }

func (c change) inverse() change { return change{c.to, c.from} }

// step is what one of the branch's commits did to a file.
type step struct {
	change
	// merge is set when the change may include other people's.
	merge bool
	// synced is set when the commit descends from the merge base, so that all
	// that sets its file apart from the base is the branch's doing.
	synced bool
}

// file is one path that the branch touched.
type file struct {
	path string
	// net leads from the merge base to the tip.
	net   change
	steps []step
	// formerly is what the branch did to the file under earlier names.
	formerly []change
	// origin is the file in the merge base, under whatever name it had there.
	origin gitops.Entry
	// versions is what the default branch made of it, oldest first. See trace.
	versions []version
}

// original is the file as it was before the branch first touched it.
func (f *file) original() gitops.Entry {
	if len(f.steps) == 0 {
		return f.net.from
	}
	return f.steps[0].from
}

// work is what a branch did, by file.
type work struct {
	// base is the merge base, or a merge of them when there are several.
	base  gitops.OID
	files []*file
}

func readWork(ctx context.Context, history *gitops.History, tip gitops.OID, bases []gitops.OID) (work, error) {
	commits, err := history.Commits(ctx, []gitops.OID{tip}, bases)
	if err != nil {
		return work{}, err
	}
	if history.Shallow && slices.ContainsFunc(commits, func(c gitops.Commit) bool { return len(c.Parents) == 0 }) {
		return work{}, errShallow
	}
	edits, err := history.EditsAndRenames(ctx, withParents(commits))
	if err != nil {
		return work{}, err
	}
	base, err := history.MergeCommits(ctx, bases[0], bases[1:]...)
	if err != nil {
		return work{}, err
	}
	net, err := history.Edits(ctx, []gitops.Comparison{{From: base, To: tip}}, nil)
	if err != nil {
		return work{}, err
	}

	files := fileSet{}
	firstNames := files.addSteps(commits, edits, descendants(commits, bases))
	for _, edit := range net[tip] {
		files.at(edit.Path).net = change{edit.Before, edit.After}
	}
	var unchanged []string
	for path, f := range files {
		if f.net == (change{}) {
			unchanged = append(unchanged, path)
		}
	}
	entries, err := history.Entries(ctx, base, unchanged)
	if err != nil {
		return work{}, err
	}
	for _, path := range unchanged {
		files[path].net = change{entries[path], entries[path]}
	}

	result := work{base: base}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		f := files[path]
		f.origin = f.net.from
		if name, renamed := firstNames[path]; renamed && !f.origin.Exists() {
			f.origin = files[name].net.from
		}
		result.files = append(result.files, f)
	}
	return result, nil
}

func withParents(commits []gitops.Commit) []gitops.Comparison {
	comparisons := make([]gitops.Comparison, len(commits))
	for i, commit := range commits {
		comparisons[i].To = commit.ID
	}
	return comparisons
}

type fileSet map[string]*file

func (s fileSet) at(path string) *file {
	if s[path] == nil {
		s[path] = &file{path: path}
	}
	return s[path]
}

// addSteps files each commit's edits, a rename as a deletion and an addition.
// It returns the first name of each file that was renamed.
func (s fileSet) addSteps(commits []gitops.Commit, edits map[gitops.OID][]gitops.Edit, synced map[gitops.OID]bool) map[string]string {
	firstNames := map[string]string{}
	for _, commit := range commits {
		add := func(f *file, c change) {
			f.steps = append(f.steps, step{change: c, merge: len(commit.Parents) > 1, synced: synced[commit.ID]})
		}
		for _, edit := range edits[commit.ID] {
			f := s.at(edit.Path)
			if edit.RenamedFrom == "" {
				add(f, change{edit.Before, edit.After})
				continue
			}
			old := s.at(edit.RenamedFrom)
			f.inherit(old)
			add(old, change{from: edit.Before})
			add(f, change{to: edit.After})
			firstNames[f.path] = old.path
			if name, renamed := firstNames[old.path]; renamed {
				firstNames[f.path] = name
			}
		}
	}
	return firstNames
}

func (f *file) inherit(old *file) {
	changes := slices.Clone(old.formerly)
	for _, s := range old.steps {
		changes = append(changes, s.change)
	}
	for _, c := range changes {
		if c.to.Exists() && !slices.Contains(f.formerly, c) {
			f.formerly = append(f.formerly, c)
		}
	}
}
