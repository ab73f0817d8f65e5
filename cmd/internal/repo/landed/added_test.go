package landed_test

import (
	"strings"
	"testing"

	"fr/cmd/internal/repo/landed"
)

func TestAdded(t *testing.T) {
	const work = "write one 1; edit a 1 x; write two 2; "
	for name, c := range map[string]struct{ script, want, withoutReflog string }{
		"not landed":           {work + "advance", "one two", "one two"},
		"merge commit":         {work + "advance; merge; advance", "one two", "one two"},
		"squash":               {work + "advance; squash; advance", "one two", "one two"},
		"rebase":               {work + "advance; replay", "one two", "one two"},
		"fast-forward":         {work + "forward; advance", "one two", ""},
		"merged in two rounds": {"write one 1; merge; on topic; write two 2; merge", "one two", "two"},
		"merged main in":       {work + "advance; on topic; git merge -q main; merge", "one two", "one two"},
		"merged its squash in": {work + "squash; on topic; git merge -q main", "one two", "one two"},
		"no commits":           {"advance; on topic; git merge -q main", "", ""},
		"renames":              {"write one 1; move one two; move a c; merge", "one two", "one two"},
		"stacked on another":   {"write one 1; git branch -m lower; git switch -qc topic; write two 2; merge", "two", "one two"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := build(t, c.script)
			for local, want := range map[string]string{"topic": c.want, "": c.withoutReflog} {
				added, err := landed.Added(t.Context(), f.repo, local, f.question(t))
				if got := strings.Join(added, " "); err != nil || got != want {
					t.Errorf("with the local name %q: %q, %v; want %q", local, got, err, want)
				}
			}
		})
	}
}
