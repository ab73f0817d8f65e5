package gitops_test

import (
	"os"
	"path/filepath"
	"testing"

	"fr/gitops"
	"fr/integration/testrepo"
)

type kinds = map[string]gitops.ChangeKind

func byPath(changes []gitops.Change) kinds {
	result := kinds{}
	for _, change := range changes {
		result[change.Path] = change.Kind
	}
	return result
}

func changesOf(t *testing.T, checkout gitops.Checkout) kinds {
	t.Helper()
	changes, err := checkout.Changes(t.Context())
	testrepo.Must(t, err)
	return byPath(changes)
}

func surveyOf(t *testing.T, checkout gitops.Checkout) gitops.Survey {
	t.Helper()
	survey, err := checkout.Survey(t.Context())
	testrepo.Must(t, err)
	return survey
}

// forBothCheckouts runs a test on a new worktree, once hardened and once not.
func forBothCheckouts(t *testing.T, test func(t *testing.T, work testrepo.Dir, checkout gitops.Checkout)) {
	for _, name := range []string{"hardened", "unhardened"} {
		t.Run(name, func(t *testing.T) {
			work, checkout, _ := newRepo(t).Workspace(t, "topic")
			if name == "unhardened" {
				checkout = work.Repo(t).Here
			}
			test(t, work, checkout)
		})
	}
}

func TestChangesWithOddNames(t *testing.T) {
	forBothCheckouts(t, func(t *testing.T, work testrepo.Dir, checkout gitops.Checkout) {
		names := []string{" space ", "line\nbreak", "tab\there", `"quoted\`, "-dash", ":(top)*", "x -> y", "?? z", "日本語"}
		for _, name := range names {
			work.Write(t, name+"1", "to edit")
			work.Write(t, name+"2", "to delete")
		}
		work.Sh(t, `git add .; git commit -qm odd; git mv a renamed; git init -q nested; mkdir scratch; touch scratch/x 'b c.log'`)
		want := kinds{"a": gitops.Deleted, "renamed": gitops.Modified, "nested/": gitops.Untracked}
		for _, name := range names {
			work.Write(t, name+"1", "was edited")
			testrepo.Must(t, os.Remove(work.Path(name+"2")))
			work.Write(t, "new/"+name, "")
			want[name+"1"], want[name+"2"], want["new/"+name] = gitops.Modified, gitops.Deleted, gitops.Untracked
		}
		expect(t, "Changes", changesOf(t, checkout), want)
		survey := surveyOf(t, checkout)
		expect(t, "Survey.Changes", byPath(survey.Changes), want)
		expect(t, "Survey.Ignored", survey.Ignored, []string{"b c.log", "scratch/"})
	})
}

func TestSurveyFindsEditsThatIndexFlagsHide(t *testing.T) {
	forBothCheckouts(t, func(t *testing.T, work testrepo.Dir, checkout gitops.Checkout) {
		const skipped = "skipped\t\nfile"
		work.Sh(t, `touch "$1" assumed both sparse unedited; git add .; git commit -qm more
			git update-index --skip-worktree "$1" both sparse unedited; git update-index --assume-unchanged assumed both
			for f in "$1" assumed both; do echo edited >"$f"; done; rm sparse`, skipped)
		index := filepath.Join(checkout.GitDir, "index")
		before := work.Sh(t, `cksum "$1"`, index)

		expect(t, "Changes", changesOf(t, checkout), kinds{})
		expect(t, "Survey", byPath(surveyOf(t, checkout).Changes),
			kinds{skipped: gitops.Modified, "assumed": gitops.Modified, "both": gitops.Modified})
		expect(t, "the index", work.Sh(t, `cksum "$1"`, index), before)
	})
}

func TestChangesEntersSubmodulesAndSurveyListsThem(t *testing.T) {
	forBothCheckouts(t, func(t *testing.T, work testrepo.Dir, checkout gitops.Checkout) {
		work.Sh(t, `git submodule -q add "$1" lib; git commit -qm lib; echo edited >lib/a`, string(testrepo.New(t)))
		expect(t, "Changes", changesOf(t, checkout), kinds{"lib/a": gitops.Modified})
		expect(t, "Survey", surveyOf(t, checkout), gitops.Survey{Submodules: []string{"lib"}})
	})
}
