package landed

import (
	"context"
	"maps"
	"slices"

	"fr/gitops"
)

// fileSet gathers the branch's steps by path.
type fileSet map[string]*file

func (s fileSet) at(path string) *file {
	if s[path] == nil {
		s[path] = &file{path: path}
	}
	return s[path]
}

// addSteps adds each commit's edits to the files as steps. A rename becomes a deletion and an addition. It
// returns the original name of each renamed file, keyed by its new name.
func (s fileSet) addSteps(
	commits []gitops.Commit, edits, renames map[gitops.OID][]gitops.Edit, afterBase map[gitops.OID]bool,
) map[string]string {
	firstNames := map[string]string{}
	for _, commit := range commits {
		add := func(f *file, c change) {
			f.steps = append(f.steps, step{change: c, merge: len(commit.Parents) > 1, afterBase: afterBase[commit.ID]})
		}
		for _, rename := range renames[commit.ID] {
			s.moveSteps(rename.RenamedFrom, rename.Path)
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

// inherit records the changes that were made to old before it was renamed to f.
func (f *file) inherit(old *file) {
	changes := slices.Clone(old.beforeRename)
	for _, s := range old.steps {
		changes = append(changes, s.change)
	}
	for _, c := range changes {
		if c.to.Exists() && !slices.Contains(f.beforeRename, c) {
			f.beforeRename = append(f.beforeRename, c)
		}
	}
}

// mergedRenames returns the renames that the branch's merges brought in. A
// merge's own edits don't show them, since one parent already had the new name.
func mergedRenames(
	ctx context.Context, history *gitops.History, commits []gitops.Commit, edits map[gitops.OID][]gitops.Edit,
) (map[gitops.OID][]gitops.Edit, error) {
	var merges []gitops.Comparison
	touched := map[string]bool{}
	for _, commit := range commits {
		if len(commit.Parents) > 1 {
			merges = append(merges, gitops.Comparison{From: commit.Parents[0], To: commit.ID})
		}
		for _, edit := range edits[commit.ID] {
			touched[edit.Path] = true
		}
	}
	brought, err := history.Edits(ctx, merges, slices.Collect(maps.Keys(touched)))
	if err != nil {
		return nil, err
	}
	// Finding renames reads whole files, so do it only for merges that removed a path that the branch touched.
	merges = slices.DeleteFunc(merges, func(merge gitops.Comparison) bool {
		return !slices.ContainsFunc(brought[merge.To], func(e gitops.Edit) bool { return touched[e.Path] && !e.After.Exists() })
	})
	renames, err := history.EditsAndRenames(ctx, merges)
	for merge, edits := range renames {
		renames[merge] = slices.DeleteFunc(edits, func(e gitops.Edit) bool { return e.RenamedFrom == "" })
	}
	return renames, err
}

// moveSteps moves a file's steps to the new name that someone else gave the file, because the default branch
// would receive those changes under that name.
func (s fileSet) moveSteps(from, to string) {
	old := s[from]
	if old == nil || !old.steps[len(old.steps)-1].to.Exists() {
		return
	}
	f := s.at(to)
	f.steps, f.beforeRename = slices.Concat(old.steps, f.steps), slices.Concat(old.beforeRename, f.beforeRename)
	delete(s, from)
}
