package landed_test

import (
	"testing"

	"fr/cmd/internal/repo/landed"
	"fr/gitops"
)

func TestHasOwnWork(t *testing.T) {
	for _, c := range []struct {
		name, script string
		want         bool
	}{
		{"fresh", ``, false},
		{"fresh, and main moved on", `advance`, false},
		{"only fast-forwarded", `advance; on topic; git merge -q main`, false},
		{"only pulled", `advance; on topic; git pull -q --ff-only . main`, false},
		{"only rebased", `advance; on topic; git rebase -q main`, false},
		{"only reset", `advance; on topic; git reset -q --hard main`, false},
		{"only picked by fast-forward", `advance; on topic; git cherry-pick --ff main`, false},
		{"only merged main in", `advance; on topic; git merge -q --no-ff main`, false},
		{"only an empty commit", `git commit -q --allow-empty -m empty`, false},
		{"its commit thrown away", `edit a 5 five; advance; on topic; git reset -q --hard main`, false},
		{
			"an amendment of main's commit thrown away",
			`advance; on topic; git merge -q main; echo x >a; git commit -qa --amend --no-edit; git reset -q --hard main`,
			false,
		},
		{"no reflog", `edit a 5 five; git reflog expire --expire=all --all`, false},
		{"a commit", `edit a 5 five`, true},
		{"an amended commit", `edit a 5 five; git commit -q --amend -m reworded`, true},
		{"a pick", `advance; advance; on topic; git cherry-pick main`, true},
		{"only a mode change", `executable a`, true},
		{"a rebased commit", `edit a 5 five; advance; on topic; git rebase -q main`, true},
		{"merge commit", `edit a 5 five; merge`, true},
		{"fast-forward", `edit a 5 five; forward`, true},
		{"squash", `edit a 5 five; squash`, true},
		{"merged, then fast-forwarded to main", `edit a 5 five; merge; advance; on topic; git merge -q main`, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := build(t, "git tag start\n"+c.script)
			q, start := f.question(t), f.commit(t, "start")
			expect := func(config string) {
				for _, base := range []gitops.OID{start, ""} {
					if got, err := landed.HasOwnWork(t.Context(), f.repo, "topic", base, q); err != nil || got != c.want {
						t.Errorf("with %s config and base %q, HasOwnWork = %v, %v; want %v", config, base, got, err, c.want)
					}
				}
			}
			expect("plain")
			f.misconfigure(t)
			expect("hostile")
		})
	}
}

func TestWorkFromBeforeTheWorkspaceIsNotItsOwn(t *testing.T) {
	f := build(t, `edit a 5 five; git tag start; merge; on topic; git merge -q main`)
	if got, err := landed.HasOwnWork(t.Context(), f.repo, "topic", f.commit(t, "start"), f.question(t)); err != nil || got {
		t.Errorf("HasOwnWork = %v, %v; want false", got, err)
	}
}

func TestOwnWorkOfALostBranchIsUnknown(t *testing.T) {
	f := build(t, `edit a 5 five`)
	if got, err := landed.HasOwnWork(t.Context(), f.repo, "gone", "", f.question(t)); err == nil || got {
		t.Errorf("HasOwnWork = %v, %v; want an error", got, err)
	}
}
