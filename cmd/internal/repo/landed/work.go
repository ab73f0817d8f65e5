package landed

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
	// afterBase is set if the commit descends from the merge base. Every difference between its version of the
	// file and the merge base's is then the branch's own work.
	afterBase bool
}

// file is one path that the branch touched.
type file struct {
	path string
	// net is the change from the merge base to the tip.
	net   change
	steps []step
	// beforeRename is the branch's changes to the file under its earlier names.
	beforeRename []change
	// inBase is the file in the merge base, under whatever name it had there.
	inBase gitops.Entry
	// versions is the file's versions on the mainline, oldest first. work.trace fills it in.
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
	edits, err := history.EditsAndRenames(ctx, parentComparisons(commits))
	if err != nil {
		return work{}, err
	}
	renames, err := mergedRenames(ctx, history, commits, edits)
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
	firstNames := files.addSteps(commits, edits, renames, descendants(commits, bases))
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
		f.inBase = f.net.from
		if first := files[firstNames[path]]; first != nil && !f.inBase.Exists() {
			f.inBase = first.net.from
		}
		result.files = append(result.files, f)
	}
	return result, nil
}

// parentComparisons compares each commit with its parents.
func parentComparisons(commits []gitops.Commit) []gitops.Comparison {
	comparisons := make([]gitops.Comparison, len(commits))
	for i, commit := range commits {
		comparisons[i].To = commit.ID
	}
	return comparisons
}
