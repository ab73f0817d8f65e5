package gitops_test

import (
	"strings"
	"testing"

	"fr/gitops"
	"fr/integration/testrepo"
)

func TestUnheld(t *testing.T) {
	dir := newRepo(t)
	dir.Sh(t, `git switch -q --detach; git commit -q --allow-empty -m second; git commit -q --allow-empty -m third`)
	first, second, third := revParse(t, dir, "main"), revParse(t, dir, "HEAD~"), revParse(t, dir, "HEAD")
	absent := gitops.OID(strings.Repeat("1", 40))
	type parents = map[gitops.OID][]gitops.OID
	for name, c := range map[string]struct {
		// refAtSecond is a ref to create at the second commit.
		refAtSecond string
		held        []gitops.OID
		byRefs      bool
		want        parents
	}{
		"refs ignored":             {want: parents{third: {second}, second: {first}, first: {}}},
		"held by a commit":         {held: []gitops.OID{second, absent}, want: parents{third: {second}}},
		"all held":                 {held: []gitops.OID{third}, want: parents{}},
		"held by a branch":         {byRefs: true, want: parents{third: {second}, second: {first}}},
		"held by a tag":            {refAtSecond: "refs/tags/v1", byRefs: true, want: parents{third: {second}}},
		"held by a remote":         {refAtSecond: "refs/remotes/origin/x", byRefs: true, want: parents{third: {second}}},
		"other refs do not count":  {refAtSecond: "refs/other/x", byRefs: true, want: parents{third: {second}, second: {first}}},
		"held by commits and refs": {held: []gitops.OID{second}, byRefs: true, want: parents{third: {second}}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.refAtSecond != "" {
				dir.Sh(t, `git update-ref "$1" HEAD~`, c.refAtSecond)
				defer dir.Sh(t, `git update-ref -d "$1"`, c.refAtSecond)
			}
			got, err := dir.Repo(t).Store().Unheld(t.Context(), []gitops.OID{third, absent}, c.held, c.byRefs)
			testrepo.Must(t, err)
			expect(t, "Unheld", got, c.want)
		})
	}
}

func TestWorktreeTipsFindsCommitsMadeWhileDetached(t *testing.T) {
	work, checkout, _ := newRepo(t).Workspace(t, "topic")
	work.Sh(t, `git commit -q --allow-empty -m 'on the branch'; git commit -q --allow-empty -m fork
		git switch -q --detach; git commit -q --allow-empty -m detached; git update-ref refs/worktree/keep HEAD; git switch -q topic`)
	detached := revParse(t, work, "refs/worktree/keep")
	got, err := checkout.WorktreeTips(t.Context())
	testrepo.Must(t, err)
	expect(t, "WorktreeTips", got, gitops.Tips{
		Named:      []gitops.Tip{{Name: "refs/worktree/keep", ID: detached}},
		Incidental: []gitops.Tip{{Name: "reflog", ID: detached}, {Name: "reflog", ID: revParse(t, work, "topic")}},
	})
}
