package landed

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"fr/cmd/internal/repo"
	"fr/gitops"
)

var errShallow = errors.New("this shallow clone lacks the commit where the branch began; run `git fetch --unshallow`")

// history reads a project's commits, and first fetches what a partial clone lacks for that.
type history struct {
	*gitops.History
	project *repo.Project
}

// folder is where the package keeps its files. No container can write there.
func folder(p *repo.Project) string { return filepath.Join(p.Home.Cache, "landed") }

func openHistory(p *repo.Project, tip gitops.OID, others ...gitops.OID) (history, error) {
	opened, err := p.Git.ReadHistory(folder(p), tip, others...)
	if err != nil { // the fr home may be read-only
		opened, err = p.Git.OpenHistory(tip, others...)
	}
	return history{opened, p}, err
}

// descends reports whether commit is ancestor or has it in its history. It is false if either is not present.
func (h history) descends(ctx context.Context, commit, ancestor gitops.OID) (bool, error) {
	if commit == ancestor {
		return true, nil
	}
	for _, id := range []gitops.OID{commit, ancestor} {
		if present, err := h.HasCommit(ctx, id); err != nil || !present {
			return false, err
		}
	}
	bases, err := h.MergeBases(ctx, ancestor, commit)
	return slices.Contains(bases, ancestor), err
}

// mainline returns the commits of head's first-parent history that descend from base, oldest first. An earlier
// commit is no evidence: if the branch reverts something in base, a commit from before that would seem to contain
// the revert.
func (h history) mainline(ctx context.Context, head, base gitops.OID) (line []gitops.Commit, err error) {
	commits, err := h.Commits(ctx, []gitops.OID{head}, []gitops.OID{base})
	descendants := map[gitops.OID]gitops.Commit{}
	descends := func(id gitops.OID) bool { return id == base || descendants[id].ID != "" }
	for _, commit := range commits {
		if slices.ContainsFunc(commit.Parents, descends) {
			descendants[commit.ID] = commit
		}
	}
	for commit := descendants[head]; commit.ID != ""; commit = descendants[commit.Parents[0]] {
		line = append(line, commit)
	}
	slices.Reverse(line)
	return line, err
}

// basesBeforeMerge returns the merge bases that a branch had before a merge commit landed it, and that commit. If no
// merge commit did, it returns the present merge bases, which after a fast-forward is the tip itself.
func (h history) basesBeforeMerge(ctx context.Context, q Question) (bases []gitops.OID, merge gitops.OID, err error) {
	bases, err = h.MergeBases(ctx, q.Tip, q.Default)
	if slices.Contains(bases, q.Tip) {
		var line []gitops.Commit
		line, err = h.mainline(ctx, q.Default, q.Tip)
		if len(line) > 0 && line[0].Parents[0] != q.Tip {
			merge = line[0].ID
			bases, err = h.MergeBases(ctx, q.Tip, line[0].Parents[0])
		}
	}
	if err == nil && len(bases) == 0 && h.Shallow {
		err = errShallow
	}
	return bases, merge, err
}

// editsAndRenames runs the comparisons for the given paths, or for all paths if there are none. Detecting renames
// reads whole files, so it is done only for the commits that removed such a path.
func (h history) editsAndRenames(
	ctx context.Context, comparisons []gitops.Comparison, paths map[string]bool,
) (map[gitops.OID][]gitops.Edit, error) {
	edits, err := h.Edits(ctx, comparisons, slices.Collect(maps.Keys(paths)))
	if err != nil {
		return nil, err
	}
	removes := func(e gitops.Edit) bool { return !e.After.Exists() && (len(paths) == 0 || paths[e.Path]) }
	removals := slices.DeleteFunc(slices.Clone(comparisons), func(c gitops.Comparison) bool {
		return !slices.ContainsFunc(edits[c.To], removes)
	})
	if err := h.fetchRenameCandidates(ctx, removals); err != nil {
		return nil, err
	}
	renamed, err := h.EditsAndRenames(ctx, removals)
	maps.Copy(edits, renamed)
	return edits, err
}

// withFirstParent compares each commit with its first parent.
func withFirstParent(commits []gitops.Commit) []gitops.Comparison {
	comparisons := make([]gitops.Comparison, len(commits))
	for i, commit := range commits {
		comparisons[i].To = commit.ID
		if len(commit.Parents) > 0 {
			comparisons[i].From = commit.Parents[0]
		}
	}
	return comparisons
}
