package landed_test

import (
	"fmt"
	"strings"
	"testing"

	"fr/cmd/internal/repo/landed"
	"fr/runner"
)

func TestCommonCasesTakeFewGitCalls(t *testing.T) {
	const work = `edit a 5 five; edit a five V; edit a 15 x; write new text; advance; advance; `
	for _, c := range []struct {
		name, script string
		most         int
	}{
		{"merge commit", work + `merge; advance`, 1},
		{"squash", work + `squash; advance`, 6},
		{"squash among other edits", work + `edit a 10 ten; squash; advance`, 7},
		{"a line reworked, squashed and edited often", `edit a 5 v0; for i in $(seq 9); do edit a v$((i - 1)) v$i; done
			on main; edit a 10 ten; squash; for i in $(seq 10 29); do edit a v$((i - 1)) v$i; done`, 7},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := build(t, c.script)
			var calls []string
			ctx := runner.WithTrace(t.Context(), func(c runner.Command) { calls = append(calls, c.String()) })
			if got, err := landed.Check(ctx, f.repo, f.question(t)); err != nil || !got.Landed {
				t.Fatalf("Check = %+v, %v", got, err)
			}
			if len(calls) > c.most {
				t.Errorf("%d calls, want at most %d:\n%s", len(calls), c.most, strings.Join(calls, "\n"))
			}
		})
	}
}

func TestFileThatMainEditsOftenTakesFewGitCalls(t *testing.T) {
	f := build(t, `edit a 5 five; on main; edit a 15 v0; for i in $(seq 30); do edit a v$((i - 1)) v$i; done`)
	if calls := f.expectRead(t, missing("a"), true); calls > 7 {
		t.Errorf("%d calls, want at most 7", calls)
	}
}

// largeHistory has 50,000 files and 25,000 commits. For each age, four branches
// began that many commits ago: merged, squashed, open, and edited, which was
// squashed among other edits and had its lines changed afterwards.
func largeHistory(ages []int) string {
	const files, commits = 50_000, 25_000
	var s strings.Builder
	mark := 0
	commit := func(branch, parents string) {
		mark++
		fmt.Fprintf(&s, "commit refs/heads/%s\nmark :%d\ncommitter Ada <ada@example.com> %d +0000\ndata 0\n%s",
			branch, mark, 1700000000+mark, parents)
	}
	write := func(file int, first, last string) {
		text := fmt.Sprintf("%s\n\nfile %d\n\n%s\n", first, file, last)
		fmt.Fprintf(&s, "M 100644 inline %d/%d/%d\ndata %d\n%s\n", file%50, file/50%40, file, len(text), text)
	}
	writeThree := func(file int, first, last string) {
		for i := range 3 {
			write(file+i, first, last)
		}
	}
	commit("main", "")
	for file := range files {
		write(file, "old", "old")
	}
	reserved := commits // main's own commits keep to the files below this
	for n := range commits {
		commit("main", "")
		write(n, "old", "new")
		for _, age := range ages {
			if n != commits-age {
				continue
			}
			for _, kind := range []string{"merged", "squashed", "edited", "open"} {
				reserved += 3
				commit(fmt.Sprintf("%s-%d", kind, age), fmt.Sprintf("from :%d\n", mark))
				writeThree(reserved, "new", "old")
				switch kind {
				case "merged":
					commit("main", fmt.Sprintf("merge :%d\n", mark))
					writeThree(reserved, "new", "old")
				case "squashed":
					commit("main", "")
					writeThree(reserved, "new", "old")
				case "edited":
					commit("main", "")
					writeThree(reserved, "new", "new")
					commit("main", "")
					writeThree(reserved, "newer", "new")
				}
			}
		}
	}
	return s.String()
}

func BenchmarkCheck(b *testing.B) {
	ages, dir := []int{100, 2000, 19000}, b.TempDir()
	if _, err := importHistory(dir, largeHistory(ages)); err != nil {
		b.Fatal(err)
	}
	shell(b, dir, "git gc -q") // as a clone would have it: fast-import packs trees poorly
	f := open(b, dir)
	for _, kind := range []string{"merged", "squashed", "edited", "open"} {
		for _, age := range ages {
			branch := fmt.Sprintf("%s-%d", kind, age)
			q := landed.Question{Tip: f.commit(b, branch), Default: f.commit(b, "main")}
			b.Run(branch, func(b *testing.B) {
				for b.Loop() {
					f.forget(b)
					if got, err := landed.Check(b.Context(), f.repo, q); err != nil || got.Landed != (kind != "open") {
						b.Fatalf("Check = %+v, %v", got, err)
					}
				}
			})
		}
	}
}
