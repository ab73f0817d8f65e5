package landed

import (
	"context"
	"maps"
	"slices"
	"strings"

	"fr/cmd/internal/repo"
	"fr/gitops"
)

// Start returns the commit at which a local branch was created for new work. It returns "" if the branch was
// created from origin's branch of the same name, or has no reflog.
func Start(ctx context.Context, repo *gitops.Repo, branch string) (gitops.OID, error) {
	reflog, err := repo.Reflog(ctx, branch)
	if err != nil || len(reflog) == 0 {
		return "", err
	}
	from, created := strings.CutPrefix(reflog[0].Message, gitops.CreatedFrom)
	if !created || strings.TrimPrefix(from, "refs/remotes/") == "origin/"+branch {
		return "", nil
	}
	return reflog[0].To, nil
}

// Added returns the sorted paths of the files that a branch's own commits created, whether or not the branch has
// landed. local is the name of the local branch, or "" if only origin has the branch. After a fast-forward, only
// the local branch's reflog shows which commits were its own.
func Added(ctx context.Context, p *repo.Project, local string, q Question) ([]string, error) {
	h, err := openHistory(p, q.Tip, q.Default)
	if err != nil {
		return nil, err
	}
	defer h.Close()

	others, _, err := h.basesBeforeMerge(ctx, q)
	if err != nil {
		return nil, err
	}
	var made []gitops.Commit
	if local != "" {
		if made, err = h.commitsMadeOn(ctx, local, q.Tip, ""); err != nil {
			return nil, err
		}
		start, err := Start(ctx, p.Git, local)
		if err != nil {
			return nil, err
		} else if start != "" { // it may be stacked on another branch
			others = append(others, start)
		}
	}
	beyond, err := h.Commits(ctx, []gitops.OID{q.Tip}, others)
	if err != nil {
		return nil, err
	}
	seen := map[gitops.OID]bool{}
	commits := slices.DeleteFunc(slices.Concat(made, beyond), func(c gitops.Commit) bool {
		again := seen[c.ID]
		seen[c.ID] = true
		return again || len(c.Parents) > 1
	})
	if err := h.fetchTrees(ctx, withFirstParent(commits)); err != nil {
		return nil, err
	}
	edits, err := h.editsAndRenames(ctx, withFirstParent(commits), nil)
	return createdPaths(commits, edits), err
}

// createdPaths returns every name of the files that the commits created, including the names from later renames.
func createdPaths(commits []gitops.Commit, edits map[gitops.OID][]gitops.Edit) []string {
	paths := map[string]bool{}
	for _, commit := range commits {
		for _, edit := range edits[commit.ID] {
			if !edit.Before.Exists() || paths[edit.RenamedFrom] {
				paths[edit.Path] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(paths))
}
