package landed_test

import (
	"slices"
	"testing"

	"fr/cmd/internal/repo/landed"
)

func TestReverted(t *testing.T) {
	const work = `edit a 5 five; edit b 105 x; `
	for _, c := range []struct {
		name, script string
		want         []string
	}{
		{"no commits", `advance`, nil},
		{"merge commit", work + `advance; merge; advance`, nil},
		{"merge commit reverted", work + `advance; merge; undo -m1 HEAD; advance`, []string{"a", "b"}},
		{"one commit of a merge reverted", work + `advance; merge; undo topic~`, []string{"a"}},
		{"merge that kept nothing", work + `advance; git merge -q -s ours topic`, []string{"a", "b"}},
		{"fast-forward", work + `forward`, nil},
		{"last commit of a fast-forward reverted", work + `forward; undo`, []string{"b"}},
		{"first commit of a fast-forward reverted", work + `forward; undo topic~`, []string{"a"}},
		{"rebase", work + `advance; replay`, nil},
		{"one commit of a rebase reverted", `edit a 5 five; edit a 15 x; advance; replay; undo HEAD~`, []string{"a"}},
		{"squash", work + `advance; squash`, nil},
		{"squash reverted", work + `squash; undo`, []string{"a", "b"}},
		{
			"squash reverted among other edits",
			work + `on main; edit a 10 ten; squash; edit a 15 y; undo HEAD~; edit a 1 one`,
			[]string{"a", "b"},
		},
		{"squash merged back, then reverted", work + `squash; on topic; git merge -q main; on main; undo`, []string{"a", "b"}},
		{"revert reverted", work + `squash; undo; undo`, nil},
		{"the same lines edited", work + `squash; edit a five V`, nil},
		{"the same lines edited after a merge", work + `merge; edit a five V`, nil},
		{"reverted, then the same lines edited", work + `squash; undo; edit a 5 V`, []string{"a", "b"}},
		{"the branch took back its own draft", work + `undo; squash`, nil},
		{"other work reverted", work + `on main; edit a 15 y; on topic; git merge -q main; merge; undo HEAD~`, nil},
		{"added file removed", `write new text; squash; undo`, []string{"new"}},
		{"added file renamed", `write new text; squash; move new newer`, nil},
		{"deleted file restored", `remove b; squash; undo`, []string{"b"}},
		{"rename", `move a c; squash; edit c 5 five`, nil},
		{"rename reverted", `move a c; squash; undo`, []string{"a", "c"}},
		{"mode change reverted", `executable a; squash; edit a 5 five; chmod -x a; save`, []string{"a"}},
		{"binary file replaced", `write image '\0two'; squash; write image '\0three'`, nil},
		{"binary file reverted", `write image '\0two'; squash; undo`, []string{"image"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := build(t, c.script)
			q := f.question(t)
			expect := func(config string) {
				if got, err := landed.Reverted(t.Context(), f.repo, q); err != nil || !slices.Equal(got, c.want) {
					t.Errorf("with %s config, Reverted = %q, %v; want %q", config, got, err, c.want)
				}
			}
			expect("plain")
			f.misconfigure(t)
			expect("hostile")
		})
	}
}
