package checkpoint

import (
	"slices"
	"testing"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/integration/testrepo"
)

func TestACheckpointWithoutRecordedRulesGoesByItsFiles(t *testing.T) {
	s, dir := newStore(t)
	dir.Write(t, ".gitignore", ".env\n")
	testrepo.Must(t, s.TakeIfChanged(t.Context(), Timer, ""))
	r, c, err := s.find(1)
	testrepo.Must(t, err)
	c.Rules = ignoreRules{}
	r.Contents, err = s.writeContents(r.Contents.Format(), c)
	testrepo.Must(t, err)
	testrepo.Must(t, s.write(r))

	then, err := s.openTarget(t.Context(), 1)
	testrepo.Must(t, err)
	defer then.trial.Close()
	checkout, err := s.openCheckout(t.Context())
	testrepo.Must(t, err)
	entry := gitops.Entry{Mode: gitops.ModeFile, ID: r.Contents}
	present := snapshot.Files{".env": entry, "new": entry}
	testrepo.Must(t, s.dropIgnored(t.Context(), checkout, then, present, s.file("rules")))
	if got := present.Names(); !slices.Equal(got, []string{"new"}) {
		t.Errorf("the new files are %v, want only new", got)
	}
}
