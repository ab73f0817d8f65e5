package session

import (
	"slices"
	"testing"
	"time"

	"fr/integration/testrepo"
	"fr/state"
	"fr/state/safefs"
)

func (f fixture) expectStale(want ...string) {
	f.t.Helper()
	entries, err := Stale(f.home)
	testrepo.Must(f.t, err)
	var ids []string
	for _, entry := range entries {
		ids = append(ids, entry.ID)
	}
	f.expectList("the stale entries", ids, want...)
}

func TestStaleEntries(t *testing.T) {
	f, repo := newFixture(t), testrepo.New(t)
	f.expectStale()
	kept, removed, damaged := f.workspace(repo, "kept"), f.workspace(repo, "removed"), f.workspace(repo, "damaged")
	f.bind(kept, "bound")
	f.bind(kept, "dropped")
	f.bind(removed, "no-record")
	f.bind(damaged, "damaged-record")
	f.update(kept, func(r *state.Record) { r.Sessions = r.Sessions[:1] })
	testrepo.Must(t, removed.store().Remove(t.Context(), removed.Record))
	f.write(damaged.store().Path(damaged.Slug), "{")
	f.write(indexPath(f.home, "not-json"), "{")
	f.write(indexPath(f.home, "not-an-entry"), `{"branch": "x"}`)

	f.expectStale("dropped", "no-record")
	for id, remains := range map[string]bool{
		"dropped": false, "no-record": false, "bound": true, "damaged-record": true, "not-json": true, "not-an-entry": true,
	} {
		testrepo.Must(t, Prune(t.Context(), f.home, id))
		f.expectExists(indexPath(f.home, id), remains)
	}
}

func TestPruneKeepsASessionThatWasBoundAgain(t *testing.T) {
	f := newFixture(t)
	w := f.workspace(testrepo.New(t), "a")
	f.bind(w, "s1")
	f.update(w, func(r *state.Record) { r.Sessions = nil })
	f.expectStale("s1")

	f.bind(w, "s1")
	testrepo.Must(t, Prune(t.Context(), f.home, "s1"))
	f.expectBound("s1", w.Worktree)
}

func TestStaleSentinels(t *testing.T) {
	f, repo := newFixture(t), testrepo.New(t)
	live, gone := f.workspace(repo, "live"), f.workspace(repo, "gone")
	for _, id := range []string{"working", "finished", "unbound"} {
		f.arm(id, repo)
	}
	f.bind(live, "working")
	f.bind(gone, "finished")
	f.deleteWorktree(gone)
	f.write(sentinelPath(f.home, "no-skill"), `{"repo_root": "/app"}`)
	f.write(sentinelPath(f.home, "not-json"), "{")
	expiry := safefs.ModTime(sentinelPath(f.home, "unbound")).Add(30 * 24 * time.Hour)

	remaining := []string{"working", "finished", "unbound", "no-skill", "not-json"}
	for _, step := range []struct {
		now  time.Time
		want []string
	}{
		{expiry, []string{"finished"}},
		{expiry.Add(time.Second), []string{"unbound"}},
		{expiry.AddDate(1, 0, 0), nil},
	} {
		stale, err := StaleSentinels(f.home, step.now)
		testrepo.Must(t, err)
		f.expectList("the stale sentinels", stale, step.want...)
		for _, id := range remaining {
			testrepo.Must(t, PruneSentinel(t.Context(), f.home, id, step.now))
			f.expectExists(sentinelPath(f.home, id), !slices.Contains(step.want, id))
		}
		remaining = slices.DeleteFunc(remaining, func(id string) bool { return slices.Contains(step.want, id) })
	}
}
