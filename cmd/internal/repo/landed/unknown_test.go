package landed_test

import (
	"strings"
	"testing"

	"fr/cmd/internal/repo/landed"
	"fr/gitops"
)

func (f fixture) expectUnknown(t *testing.T, q landed.Question, remedy string) {
	t.Helper()
	if got, err := landed.Check(t.Context(), f.repo, q); err == nil || got.Landed || !strings.Contains(err.Error(), remedy) {
		t.Errorf("Check = %+v, %v; want an error with %q", got, err, remedy)
	}
	if got, err := landed.Reverted(t.Context(), f.repo, q); err == nil || !strings.Contains(err.Error(), remedy) {
		t.Errorf("Reverted = %q, %v; want an error with %q", got, err, remedy)
	}
}

func TestShallowCloneWithoutTheBaseIsUnknown(t *testing.T) {
	for name, script := range map[string]string{
		"not merged":             `edit a 5 five; advance`,
		"squash, the same trees": `edit a 5 five; squash`,
		"merged long ago":        `edit a 5 five; merge; advance; advance`,
	} {
		t.Run(name, func(t *testing.T) {
			f := build(t, script).clone(t, "--depth=1")
			f.expectUnknown(t, f.question(t), "git fetch --unshallow")
		})
	}
	t.Run("a base, but not all of the branch", func(t *testing.T) {
		f := build(t, `edit a 5 five; edit a 10 ten; advance; on topic; git merge -q main; squash`).clone(t, "--depth=2")
		f.expectUnknown(t, f.question(t), "git fetch --unshallow")
	})
}

func TestShallowCloneWithTheBaseIsChecked(t *testing.T) {
	const older = `advance; advance; on topic; git merge -q main; `
	f := build(t, older+`edit a 5 five; squash`).clone(t, "--depth=2")
	f.expect(t, f.question(t), landedAs(landed.Content))
	f = build(t, older+`edit a 5 five; advance`).clone(t, "--depth=2")
	f.expect(t, f.question(t), missing("a"))
}

func TestLostObjectIsUnknown(t *testing.T) {
	for _, object := range []string{"topic", "topic~", "topic^{tree}", "topic:a", "main~", "main^{tree}", "main:a"} {
		t.Run(object, func(t *testing.T) {
			t.Parallel()
			f := build(t, `edit a 5 five; edit a 15 x; on main; edit a 10 ten; squash`)
			q, id := f.question(t), string(f.commit(t, object))
			shell(t, f.repo.Git.CommonDir, "rm -f objects/"+id[:2]+"/"+id[2:])
			f.expectUnknown(t, q, "")
		})
	}
}

func TestQuestionNeedsFullCommitNames(t *testing.T) {
	f := build(t, ``)
	for _, tip := range []gitops.OID{"", "topic", "--all"} {
		f.expectUnknown(t, landed.Question{Tip: tip, Default: f.commit(t, "main")}, "not the full name")
	}
}
