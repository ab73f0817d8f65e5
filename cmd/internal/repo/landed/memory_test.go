package landed_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"fr/cmd/internal/repo/landed"
)

// expectRead checks the answer, and whether any commit had to be compared for it. It returns the number of git calls.
func (f fixture) expectRead(t *testing.T, want landed.Answer, read bool) int {
	t.Helper()
	var calls [][]string
	got, err := landed.Check(tracing(t, &calls), f.repo, f.question(t))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("Check = %+v, %v; want %+v", got, err, want)
	}
	if slices.ContainsFunc(calls, func(args []string) bool { return slices.Contains(args, "diff-tree") }) != read {
		t.Errorf("want commits compared: %v; the calls were %q", read, calls)
	}
	return len(calls)
}

func TestVerdictsFollowTheirCommits(t *testing.T) {
	content := landedAs(landed.Content)
	f := build(t, `edit a 5 five; write "$(printf 'not \377 UTF-8')" x; advance`)
	no := missing("a", "not \xff UTF-8")
	f.expectRead(t, no, true)
	if calls := f.expectRead(t, no, false); calls != 0 {
		t.Errorf("a remembered verdict took %d git calls", calls)
	}
	shell(t, f.dir, `squash`)
	f.expectRead(t, content, true)
	f.expectRead(t, content, false)
	shell(t, f.dir, `edit a five V`) // the default branch could have been given a draft since
	f.expectRead(t, content, true)
	shell(t, f.dir, `git reset -q --hard HEAD~2`) // as a forced push would
	f.expectRead(t, no, true)
	shell(t, f.dir, `squash`)
	f.expectRead(t, content, true)
	shell(t, f.dir, `on topic; edit b 105 x`)
	f.expectRead(t, missing("b"), true)
}

func TestUnusableVerdictIsAMiss(t *testing.T) {
	f := build(t, `edit a 5 five; advance`)
	yes := `{"version":1,"how":"content","default":"` + string(f.commit(t, "main")) + `"}`
	f.expectRead(t, missing("a"), true)
	store := func(text string) { shell(t, f.verdicts(), `printf %s '`+text+`' >"$(ls)"`) }
	for _, text := range []string{"", "{}", "[]", yes[:len(yes)-1], `{"version":2` + yes[len(`{"version":1`):]} {
		store(text)
		f.expectRead(t, missing("a"), true)
	}
	store(yes) // the control: this is the file that is read
	f.expectRead(t, landedAs(landed.Content), false)
}

func TestNoDoesNotOutlastTheFetchOfAMergedHead(t *testing.T) {
	origin := build(t, `edit a 5 five; advance`)
	f := origin.clone(t, "")
	shell(t, origin.dir, `git switch -qc review topic; edit a 15 x`)
	q := f.question(t)
	q.MergedHead = origin.commit(t, "review")
	f.expect(t, q, missing("a"))
	shell(t, f.dir, `git fetch -q origin review`)
	f.expect(t, q, landedAs(landed.PullRequest))
}

func TestShallowCloneRemembersNothing(t *testing.T) {
	f := build(t, `advance; advance; on topic; git merge -q main; edit a 5 five; advance`).clone(t, "--depth=2")
	f.expectRead(t, missing("a"), true)
	f.expectRead(t, missing("a"), true)
}

func TestVerdictsAreBounded(t *testing.T) {
	f := build(t, `edit a 5 five; advance`)
	shell(t, f.dir, `mkdir -p '`+f.verdicts()+`'; cd '`+f.verdicts()+`'; seq 2000 | xargs touch`)
	f.expectRead(t, missing("a"), true)
	f.expectRead(t, missing("a"), false)
	if left, err := os.ReadDir(f.verdicts()); err != nil || len(left) != 1 {
		t.Errorf("%d verdicts, %v; want 1", len(left), err)
	}
}

func TestCheckNeedsNoWritableHome(t *testing.T) {
	f := build(t, `edit a 5 five; on main; edit a 10 ten; squash`)
	f.repo.Home.Cache = filepath.Join(os.DevNull, "fr")
	f.expect(t, f.question(t), landedAs(landed.Content))
}

func TestOwnWorkIsRemembered(t *testing.T) {
	f := build(t, `edit a 5 five`)
	for _, remembered := range []bool{false, true} {
		var calls [][]string
		own, err := landed.HasOwnWork(tracing(t, &calls), f.repo, "topic", f.commit(t, "main"), f.question(t))
		if err != nil || !own || (len(calls) == 0) != remembered {
			t.Errorf("HasOwnWork = %v, %v, after the calls %q", own, err, calls)
		}
	}
}
