package checkpoint

import (
	"slices"
	"strings"
	"testing"
	"time"

	"fr/cmd/internal/worktree/snapshot"
	"fr/integration/testrepo"
)

func TestWatchTakesOneForEachChange(t *testing.T) {
	s, dir := newStore(t)
	const interval = 5 * time.Millisecond
	stop := Watch(t.Context(), s.w, "claude", interval)
	for i, name := range []string{"one", "two"} {
		dir.Sh(t, `echo "$1" >new.log; mv new.log "$1"`, name)
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(interval) {
			if ids, _ := s.IDs(); len(ids) > i+1 {
				break
			}
		}
		time.Sleep(20 * interval) // in which nothing changes
	}
	stop()
	dir.Write(t, "after", "")
	time.Sleep(20 * interval)
	expectIDs(t, s, 1, 2, 3)
}

func TestAnEditThatKeepsTheSizeAndTheTimeIsSeen(t *testing.T) {
	s, dir := newStore(t)
	dir.Sh(t, `for i in $(seq 200); do echo old >f$i; done; touch -t 200001010000 f*; sleep 0.1`)
	testrepo.Must(t, s.TakeIfChanged(t.Context(), Timer, ""))
	if _, remembered := s.memoryCache().read(""); !remembered {
		t.Fatal("no hashes were remembered")
	}
	testrepo.Must(t, s.TakeIfChanged(t.Context(), Timer, ""))
	expectIDs(t, s, 1)
	dir.Sh(t, `echo new >f7; touch -t 200001010000 f7; sleep 0.1`)
	testrepo.Must(t, s.TakeIfChanged(t.Context(), Timer, ""))
	expectIDs(t, s, 1, 2)
}

func TestATurnOrASyncIsNamedEvenIfNothingHasChanged(t *testing.T) {
	s, _ := newStore(t)
	for i, step := range []struct {
		kind    Kind
		message string
		total   int
	}{{Timer, "", 1}, {Turn, "one", 2}, {Turn, "one", 2}, {Timer, "", 2}, {Turn, "two", 3}, {BeforeSync, "", 4}, {BeforeSync, "", 4}} {
		testrepo.Must(t, s.TakeIfChanged(t.Context(), step.kind, step.message))
		if ids, _ := s.IDs(); len(ids) != step.total {
			t.Fatalf("after step %d the checkpoints are %v, want %d", i, ids, step.total)
		}
	}
}

func TestLimitsLeaveOutTheLargest(t *testing.T) {
	s, dir := newStore(t)
	for name, size := range map[string]int{"committed": 120, "edited": 120, "huge": 151} {
		dir.Write(t, name, strings.Repeat("x", size))
	}
	dir.Sh(t, "git add .; git commit -qm large; echo >>edited")
	for name, size := range map[string]int{"small": 10, "medium": 80, "past-the-total": 90, "past-the-file": 101} {
		dir.Write(t, name, strings.Repeat("y", size))
	}
	checkout, err := s.openCheckout(t.Context())
	testrepo.Must(t, err)
	present, err := s.read(t.Context(), checkout, readOptions{limits: limits{file: 100, total: 150}})
	testrepo.Must(t, err)
	defer present.Close()
	if want := []snapshot.Name{"edited", "huge", "past-the-file", "past-the-total"}; !slices.Equal(present.LeftOut, want) {
		t.Errorf("left out %v, want %v", present.LeftOut, want)
	}
}
