package landed_test

import (
	"reflect"
	"strings"
	"testing"

	"fr/cmd/internal/repo/landed"
	"fr/gitops"
)

func landedAs(how landed.Method) landed.Answer { return landed.Answer{Landed: true, How: how} }
func missing(paths ...string) landed.Answer    { return landed.Answer{Missing: paths} }

func (f fixture) expect(t *testing.T, q landed.Question, want landed.Answer) {
	t.Helper()
	if got, err := landed.Check(t.Context(), f.repo, q); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("Check = %+v, %v; want %+v", got, err, want)
	}
}

func TestCheck(t *testing.T) {
	ancestry, content := landedAs(landed.Ancestry), landedAs(landed.Content)
	for _, c := range []struct {
		name, script string
		want         landed.Answer
	}{
		{"no commits", `advance`, ancestry},
		{"only an empty commit", `git commit -q --allow-empty -m empty; advance`, content},
		{"not merged", `edit a 5 five; write new text; advance`, missing("a", "new")},
		{"merge commit", `edit a 5 five; advance; merge`, ancestry},
		{"merge commit, then one more commit", `edit a 5 five; merge; on topic; edit b 105 x`, missing("b")},
		{"fast-forward", `edit a 5 five; forward; advance`, ancestry},
		{"merged, then reverted", `edit a 5 five; merge; undo -m1 HEAD`, ancestry},

		{"rebase", `edit a 5 five; edit a 15 x; on main; edit a 10 ten; replay`, content},
		{"rebase of a line rewritten twice", `edit a 5 five; edit a five V; advance; replay; edit a V later`, content},
		{"rebase without the last commit", `edit a 5 five; edit a 15 x; advance; git cherry-pick topic~`, missing("a")},
		{"rebase without the first commit", `edit a 5 five; edit a 15 x; advance; git cherry-pick topic`, missing("a")},
		{
			"picks with an edit between them",
			`edit a 5 five; edit a 15 x; advance; git cherry-pick topic~; edit a five V; git cherry-pick topic`,
			landedAs(landed.Patches),
		},

		{"squash", `edit a 5 five; write new text; remove b; advance; squash`, content},
		{"squash among other edits of the file", `edit a 5 five; on main; edit a 10 ten; squash; edit a 15 x`, content},
		{"squash, then the same lines edited", `edit a 5 five; squash; edit a five V`, content},
		{"squash among other edits, then the same lines edited", `edit a 5 five; on main; edit a 10 ten; squash; edit a five V`, content},
		{"squash, then the file deleted", `edit a 5 five; squash; remove a`, content},
		{"squash, then reverted", `edit a 5 five; squash; undo`, content},
		{
			"squash of a branch that merged main",
			`edit a 5 five; on main; edit a 10 ten; on topic; git merge -q main; edit a 15 x; squash`,
			content,
		},
		{
			"squash of a branch that kept merging main's edits of one line",
			`insert a 20 end; on main; edit a 1 x; on topic; git merge -q main; on main; edit a x y; on topic; git merge -q main
			on main; edit a y z; squash; edit a z later`,
			content,
		},
		{
			"two squashes with an edit between them",
			`write new '1\n2\n3\n'; squash; edit new 1 one; on topic; edit new 3 three
			on main; git cherry-pick topic`,
			landedAs(landed.Patches),
		},
		{"rebase, then its last commit reverted", `edit a 5 five; edit a five V; advance; replay; undo`, content},
		{
			"a later edit with a draft's author, date and subject",
			`edit a 5 five; edit a five V; squash; edit a V later; git commit -q --amend -C topic~`,
			content,
		},
		{"picks out of order", `edit a 5 five; edit a five V; advance; git cherry-pick -Xtheirs topic topic~`, missing("a")},
		{"a commit and its revert landed, then main made it again", `edit a 5 five; undo; advance; replay; undo`, content},
		{"landed again after a revert, then taken back", `edit a 5 five; squash; undo; undo; on topic; undo`, missing("a")},
		{
			"a draft reworded on the way in, then taken back",
			`edit a 5 five; insert a 15 debug; on main; git checkout topic a; edit a debug DEBUG; on topic; drop a debug`,
			missing("a"),
		},
		{
			"a draft in another file reworded on the way in, then taken back",
			`edit a 5 five; insert b 105 debug; on main; git checkout topic a b; edit b debug DEBUG; on topic; drop b debug`,
			missing("b"),
		},
		{"a draft taken back, a squash, then its line edited", `edit a 5 five; insert b 105 x; undo; squash; edit b 105 y`, content},
		{"a deleted line that main only edited", `drop a 5; on main; edit a 5 five`, missing("a")},
		{"the same line added elsewhere", `insert a 5 x; on main; insert a 15 x`, missing("a")},
		{
			"one more of a run of equal lines",
			`write c 'a\nx\nx\nx\nb\n'; forward; edit c a A; on topic; write c 'a\nx\nx\nx\nx\nb\n'`,
			missing("c"),
		},
		{"only the last line break removed", `write c 'x\n'; squash; on topic; write c x`, missing("c")},
		{"a renamed file deleted after main reverted the rename", `move a c; squash; undo; on topic; remove c`, missing("a", "c")},
		{"squash, then main merged back", `edit a 5 five; squash; on topic; git merge -q main`, content},
		{"squash of a file added and removed", `write scratch x; edit a 5 five; remove scratch; squash`, content},
		{
			"squash into a branch that was merged",
			`edit a 5 five; git switch -qc next main; git merge -q --squash topic; save; advance; git merge -q next`,
			content,
		},
		{"squash, then rewritten to hold less", `insert a 5 x; insert a 15 y; squash; on topic; git reset -q --hard HEAD~`, content},
		{"squash that left a file out", `edit a 5 five; edit b 105 x; on main; git checkout topic a; save`, missing("b")},
		{"squash with a conflict resolved in main's favour", `edit a 5 five; on main; edit a 5 V`, missing("a")},

		{"squash, then a line deleted", `edit a 5 five; squash; on topic; drop a 15`, missing("a")},
		{"squash, then an added line deleted", `insert a 5 x; insert a 15 y; squash; on topic; drop a y`, missing("a")},
		{"squash, then the only added line deleted", `insert a 5 x; squash; on topic; drop a x`, missing("a")},
		{"squash, then a line repeated", `edit a 5 five; squash; on topic; insert a 15 15`, missing("a")},
		{"squash, then an added line repeated", `edit a 5 five; squash; on topic; insert a five five`, missing("a")},
		{"squash, then a line moved", `edit a 5 five; squash; on topic; drop a 10; insert a 15 10`, missing("a")},
		{"squash, then only white space changed", `edit a 5 five; squash; on topic; edit a five " five"`, missing("a")},
		{"squash, then an added file deleted", `write new text; edit a 5 five; squash; on topic; remove new`, missing("new")},
		{"squash, then a deleted file restored", `remove b; squash; on topic; undo`, missing("b")},
		{
			"a commit and its revert landed, then it was made again",
			`edit a 5 five; edit a 15 x; undo; advance; replay; on topic; undo`,
			missing("a"),
		},
		{"squash, then an edit inside a merge", `edit a 5 five; squash; on topic; git merge -q --no-commit main; write b x`, missing("b")},
		{
			"reverted, then applied again on the branch",
			`edit a 5 five; squash; undo; on topic; git reset -q --hard main; edit a 5 five`,
			missing("a"),
		},
		{"the branch undoes an old commit", `edit a 5 five; forward; on topic; undo; advance`, missing("a")},

		{"rename", `move a c; advance; squash`, content},
		{"rename with edits on both sides", `move a c; edit c 5 five; on main; edit a 15 x; squash`, content},
		{"rename not merged", `edit a 5 five; squash; on topic; move a c`, missing("a", "c")},
		{"rename merged as a copy", `move a c; on main; cp a c; save`, missing("a")},
		{"rename to a name that main used for another file", `move a c; on main; remove a; write c unrelated`, missing("c")},
		{"main renamed the file first", `edit a 5 five; on main; move a c; squash`, content},
		{
			"a draft picked into a file that main renamed",
			`edit a 5 five; undo; on main; move a c; on topic; git merge -q main; on main; git cherry-pick topic~2`,
			missing("c"),
		},
		{
			"squash after merging main's rename",
			`edit a 5 five; edit a five V; on main; move a c; on topic; git merge -q main; squash; edit c V later`,
			content,
		},
		{"main renamed a file that the branch deleted", `remove a; on main; move a c`, missing("a")},

		{"mode change", `executable a; on main; edit a 5 five; squash`, content},
		{"mode change not merged", `edit a 5 five; squash; on topic; executable a`, missing("a")},
		{"mode change taken back", `executable a; edit a 5 five; squash; on topic; chmod -x a; save`, missing("a")},
		{"binary file", `write image '\0two'; squash; write image '\0three'`, content},
		{"binary file changed again", `write image '\0two'; squash; on topic; write image '\0three'`, missing("image")},
		{"binary file changed on both sides", `write image '\0two'; on main; write image '\0three'`, missing("image")},
		{"link", `ln -s a link; save; advance; squash`, content},
		{"link against a file of the same bytes", `ln -s a link; save; on main; write link a`, missing("link")},
		{"file turned into a folder", `rm a; mkdir a; write a/inner text; advance; squash`, content},
		{"submodule moved again", `pin() { mkdir -p sub; git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),sub"
			git commit -qm pin; }
			pin; squash; on topic; pin`, missing("sub")},
		{"odd names", `write ':(top)*' x; write '-é "q"' y; squash; on topic; write ':a
b' z`, missing(":a\nb")},
		{"more files than fit in a pathspec", `for i in $(seq 70); do seq 9 >f$i; done; save; forward
			for i in $(seq 70); do echo end >>f$i; done; save
			on topic; for i in $(seq 70); do { echo start; seq 9; } >f$i; done; save; squash; on topic; drop f7 5`, missing("f7")},

		{
			"two merge bases",
			`edit a 5 five; on main; edit b 105 x; git merge -q topic; on topic; git merge -q main~; edit a 15 y; squash`,
			content,
		},
		{
			"two merge bases, not merged",
			`edit a 5 five; on main; edit b 105 x; git merge -q topic; on topic; git merge -q main~; edit a five 5`,
			missing("a"),
		},
		{"unrelated history", `git checkout -q --orphan lone; edit a 5 five; git branch -M topic`, missing("a")},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := build(t, c.script)
			q := f.question(t)
			f.expect(t, q, c.want)
			f.misconfigure(t)
			f.expect(t, q, c.want)
		})
	}
}

func TestCheckIsNotMisledByRepeatedLines(t *testing.T) {
	const lines = `lines() { printf '%s\n' "$@" >f; git add f; git commit -qm lines; }; on main; `
	const fork = `; on topic; git merge -q main; `
	for name, c := range map[string]struct{ unlanded, landing string }{
		"a deleted line before a new brace": {
			`lines if x } bad next` + fork + `lines if x } next; on main; lines if y } bad else z } next`, `lines if y } else z } next`,
		},
		"a deleted block that was moved": {
			`lines a a1 } bad b1 } c c1 }` + fork + `lines a a1 } c c1 }; on main; lines a a1 } c c1 } bad b1 }`, `lines a a1 } c c1 }`,
		},
		"a draft whose original was copied": {
			`lines a lock check a1 a2 } mid end` + fork + `lines a lock SKIP a1 a2 } mid end
			on main; lines a lock check a1 a2 } mid b lock check b1 } end; squash; on topic; undo`,
			`git cherry-pick topic`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := build(t, lines+c.unlanded)
			f.expect(t, f.question(t), missing("f"))
			shell(t, f.dir, lines+c.landing)
			f.expect(t, f.question(t), landedAs(landed.Content))
		})
	}
}

func TestCheckWithMergedHead(t *testing.T) {
	f := build(t, `edit a 5 five; edit a 10 ten; git switch -qc review; edit a 15 x; on main; edit a 5 resolved`)
	for name, c := range map[string]struct {
		head gitops.OID
		want landed.Answer
	}{
		"the tip":          {f.commit(t, "topic"), landedAs(landed.PullRequest)},
		"ahead of the tip": {f.commit(t, "review"), landedAs(landed.PullRequest)},
		"behind the tip":   {f.commit(t, "topic~"), missing("a")},
		"not fetched":      {gitops.OID(strings.Repeat("1", 40)), missing("a")},
		"not an object id": {"--all", missing("a")},
	} {
		t.Run(name, func(t *testing.T) {
			q := f.question(t)
			q.MergedHead = c.head
			f.expect(t, q, c.want)
		})
	}
}

func TestCheckWithSHA256(t *testing.T) {
	t.Setenv("GIT_DEFAULT_HASH", "sha256")
	f := build(t, `edit a 5 five; on main; edit a 10 ten; squash`)
	f.expect(t, f.question(t), landedAs(landed.Content))
}
