package gitops_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"fr/gitops"
	"fr/integration/testrepo"
)

func TestContentForKeepsOnlyWhatTheOtherDiskHasCached(t *testing.T) {
	here, there := testrepo.New(t), testrepo.New(t)
	const fill = `for name in a bb ccc dddddddd recent; do echo $name >$name; done; touch -t 202001010000 a bb ccc dddddddd; git add .`
	here.Sh(t, fill+`; echo other >ccc; git add ccc; touch announced; git add -N announced`)
	there.Sh(t, fill+`; touch announced`)
	quarantine, err := here.Repo(t).NewQuarantine(filepath.Join(t.TempDir(), "q"), gitops.Layout{Format: gitops.SHA1})
	testrepo.Must(t, err)
	indexOf := func(dir testrepo.Dir, name string) *gitops.Index {
		content, err := os.ReadFile(filepath.Join(string(dir), ".git/index"))
		testrepo.Must(t, err)
		index, err := quarantine.AddIndex(t.Context(), name, content, nil)
		testrepo.Must(t, err)
		return index
	}
	ours, written := indexOf(here, "here"), time.Now().Add(-time.Hour)
	content, same, err := ours.ContentFor(indexOf(there, "there"), written)
	testrepo.Must(t, err)
	testrepo.Must(t, os.WriteFile(filepath.Join(string(there), ".git/index"), content, 0o600))
	got := strings.Join(strings.Fields(there.Sh(t, `git diff-files --name-status -- a bb ccc dddddddd recent announced`)), " ")
	if want := "A announced M ccc M recent"; same || got != want {
		t.Errorf("same is %v, and git sees %q; want false and %q", same, got, want)
	}
	if _, same, err := ours.ContentFor(indexOf(there, "there"), written); !same || err != nil {
		t.Errorf("a second time, same is %v: %v", same, err)
	}
}
