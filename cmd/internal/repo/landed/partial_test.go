package landed_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"fr/cmd/internal/repo/landed"
	"fr/runner"
)

// tracing returns a context in which the arguments of each git call are added to calls.
func tracing(t *testing.T, calls *[][]string) context.Context {
	return runner.WithTrace(t.Context(), func(c runner.Command) { *calls = append(*calls, c.Args) })
}

func TestPartialCloneFetchesWhatItLacksInBatches(t *testing.T) {
	const edited = `edit a 5 five; edit b 105 x; on main; edit a 10 ten; edit b 110 y; squash; edit a five V; edit b x z`
	for _, c := range []struct {
		name, filter, script string
		want                 landed.Answer
		fetches              int
	}{
		{"an identical file", "blob:none", `edit a 5 five; squash; edit a five V`, landedAs(landed.Content), 0},
		{"blobless", "blob:none", edited, landedAs(landed.Content), 1},
		{"blobless, not landed", "blob:none", edited + `; on topic; drop a 15`, missing("a"), 1},
		{"blobless, with a rename", "blob:none", edited + `; git mv a c; edit c 1 one`, landedAs(landed.Content), 2},
		{"treeless", "tree:0", `mkdir -p x/y; write x/y/z text; ` + edited, landedAs(landed.Content), 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := build(t, c.script).clone(t, "--filter="+c.filter)
			const refsAndConfig = `git for-each-ref; cat config`
			before := shell(t, f.dir, refsAndConfig)
			var calls [][]string
			got, err := landed.Check(tracing(t, &calls), f.repo, f.question(t))
			if err != nil || got.How != c.want.How || !slices.Equal(got.Missing, c.want.Missing) {
				t.Errorf("Check = %+v, %v; want %+v", got, err, c.want)
			}
			// Each fetch leaves one pack, so this also counts any that git made by itself.
			if packs := strings.Fields(shell(t, f.dir, `ls objects/pack/*.promisor`)); len(packs)-1 != c.fetches {
				t.Errorf("%d fetches, want %d, in %q", len(packs)-1, c.fetches, calls)
			}
			if after := shell(t, f.dir, refsAndConfig); after != before {
				t.Errorf("the refs and config changed from\n%s\nto\n%s", before, after)
			}
		})
	}
}

func TestPartialCloneWithoutOriginIsUnknown(t *testing.T) {
	for _, filter := range []string{"blob:none", "tree:0"} {
		t.Run(filter, func(t *testing.T) {
			origin := build(t, `edit a 5 five; on main; edit a 10 ten; squash`)
			f := origin.clone(t, "--filter="+filter)
			shell(t, origin.dir, `mv .git away`)
			f.expectUnknown(t, f.question(t), "could not be fetched")
			shell(t, origin.dir, `mv away .git`)
			f.expect(t, f.question(t), landedAs(landed.Content))
		})
	}
}

func TestAddedInATreelessClone(t *testing.T) {
	f := build(t, `write one 1; move one two; advance; squash`).clone(t, "--filter=tree:0")
	if added, err := landed.Added(t.Context(), f.repo, "", f.question(t)); err != nil || !slices.Equal(added, []string{"one", "two"}) {
		t.Errorf("Added = %q, %v", added, err)
	}
}
