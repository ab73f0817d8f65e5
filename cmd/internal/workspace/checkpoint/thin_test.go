package checkpoint

import (
	"crypto/rand"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/integration/testrepo"
	"fr/state"
)

func newStore(t *testing.T) (Store, testrepo.Dir) {
	home, base := testrepo.Home(t), testrepo.New(t)
	dir, _, record := base.Workspace(t, "w")
	record.Target = state.ModeHost
	operator := repo.Operator{Home: home, Log: ui.New(t.Output(), false)}
	w := workspace.Workspace{Project: operator.ProjectAt(base.Path(".git")), Record: record}
	testrepo.Must(t, os.MkdirAll(string(w.Runtime()), 0o700))
	return Of(w), dir
}

func expectIDs(t *testing.T, s Store, want ...ID) {
	t.Helper()
	if got, err := s.IDs(); err != nil || !slices.Equal(got, want) {
		t.Fatalf("the checkpoints are %v (%v), want %v", got, err, want)
	}
}

func TestSurvivors(t *testing.T) {
	now := time.Date(2030, 1, 20, 12, 59, 0, 0, time.UTC)
	var records []record
	add := func(kind Kind, age time.Duration) {
		records = append(records, record{Checkpoint: Checkpoint{ID: ID(len(records)), Kind: kind, TakenAt: now.Add(-age)}})
	}
	for i := range 240 { // two hours
		add(Timer, time.Duration(i)*Interval)
	}
	const day = 24 * time.Hour
	add(Timer, 3*day)
	add(Timer, 3*day+time.Hour)
	add(Timer, 8*day)
	add(Turn, 9*day)
	add(Manual, 400*day)
	got := slices.Sorted(maps.Keys(survivors(records, now)))
	if want := []ID{19, 119, 239, 240, 243, 244}; !slices.Equal(got[min(19, len(got)):], want) {
		t.Errorf("kept %v, want the newest 19 and %v", got, want)
	}
}

func TestThinningKeepsToTheBudgetAndFreesWhatIsUnused(t *testing.T) {
	s, dir := newStore(t)
	take := func(kind Kind) {
		data := make([]byte, 100_000)
		_, _ = rand.Read(data)
		dir.Write(t, "data", string(data))
		dir.Sh(t, "git commit -qm next --allow-empty")
		_, err := s.take(t.Context(), kind, "")
		testrepo.Must(t, err)
	}
	for _, kind := range []Kind{Manual, Timer, Turn, Timer, Timer} {
		take(kind)
	}
	count := `git for-each-ref refs/fr | wc -l; find "` + string(s.objects()) + `" -size +90k | wc -l`
	dir.Expect(t, count, "5\n5")
	testrepo.Must(t, s.thin(t.Context(), time.Now(), 250_000))
	expectIDs(t, s, 1, 4, 5)
	dir.Expect(t, count, "3\n3")
	testrepo.Must(t, s.thin(t.Context(), time.Now(), 0))
	expectIDs(t, s, 1, 5)
	for _, id := range []ID{1, 5} {
		kept, err := s.openTarget(t.Context(), id)
		testrepo.Must(t, err)
		testrepo.Must(t, kept.verify(t.Context(), kept.all.Names()))
		kept.trial.Close()
	}
}

func TestTakingThinsByItself(t *testing.T) {
	s, dir := newStore(t)
	for i := range 20 {
		dir.Write(t, "a", ID(i).String())
		testrepo.Must(t, s.TakeIfChanged(t.Context(), BeforeSync, ""))
	}
	if ids, _ := s.IDs(); len(ids) > keptByCount[BeforeSync]+1 || ids[len(ids)-1] != 20 { // one more if an hour began meanwhile
		t.Errorf("the checkpoints are %v", ids)
	}
}
