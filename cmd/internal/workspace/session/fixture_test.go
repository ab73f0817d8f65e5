package session

import (
	"os"
	"slices"
	"testing"

	"fr/integration/testrepo"
	"fr/state"
	"fr/state/safefs"
)

// fixture is an empty fr home, with helpers that fail the test on an error.
type fixture struct {
	t    *testing.T
	home state.Home
}

func newFixture(t *testing.T) fixture {
	t.Setenv("FR_SESSIONS_DIR", "")
	t.Setenv("FR_SENTINEL_DIR", "")
	return fixture{t: t, home: testrepo.Home(t)}
}

// testWorkspace is a real worktree with a stored record.
type testWorkspace struct {
	state.Record
	gitDir string
}

func (w testWorkspace) store() state.Store { return state.StoreIn(w.gitDir) }

func (f fixture) workspace(repo testrepo.Dir, branch string) testWorkspace {
	f.t.Helper()
	_, _, draft := repo.Workspace(f.t, branch)
	draft.Target, draft.Profile, draft.CreatedAt = state.ModeHost, state.ProfileHost, state.Now()
	gitDir := repo.Repo(f.t).CommonDir
	record, err := state.StoreIn(gitDir).Create(f.t.Context(), branch, func(string, []state.Record) (state.Record, error) {
		return draft, nil
	})
	testrepo.Must(f.t, err)
	return testWorkspace{Record: record, gitDir: gitDir}
}

func (f fixture) bind(w testWorkspace, id string) state.Record {
	f.t.Helper()
	record, err := Bind(f.t.Context(), f.home, w.gitDir, w.Branch, Session{ID: id, Harness: "claude"})
	testrepo.Must(f.t, err)
	return record
}

func (f fixture) update(w testWorkspace, change func(*state.Record)) {
	f.t.Helper()
	_, err := w.store().Update(f.t.Context(), w.Branch, change)
	testrepo.Must(f.t, err)
}

func (f fixture) deleteWorktree(w testWorkspace) {
	f.t.Helper()
	testrepo.Must(f.t, os.RemoveAll(w.Worktree))
}

func (f fixture) write(path, content string) {
	f.t.Helper()
	testrepo.Dir("/").Write(f.t, path, content)
}

// expectSessions checks the session ids in a workspace's stored record.
func (f fixture) expectSessions(w testWorkspace, want ...string) {
	f.t.Helper()
	record, err := w.store().Find(w.Branch)
	testrepo.Must(f.t, err)
	var got []string
	for _, bound := range record.Sessions {
		got = append(got, bound.ID)
	}
	f.expectList("the sessions of "+w.Branch, got, want...)
}

// expectBound checks the worktree that Bound finds for a session. want is "" for none.
func (f fixture) expectBound(id, want string) {
	f.t.Helper()
	if record, bound := Bound(f.home, id); bound != (want != "") || (bound && record.Worktree != want) {
		f.t.Errorf("Bound(%q) is %q, %v; want %q", id, record.Worktree, bound, want)
	}
}

func (f fixture) expectList(what string, got []string, want ...string) {
	f.t.Helper()
	if !slices.Equal(got, want) {
		f.t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (f fixture) expectExists(path string, want bool) {
	f.t.Helper()
	if got, err := safefs.Exists(path); err != nil || got != want {
		f.t.Errorf("Exists(%s) is %v, %v; want %v", path, got, err, want)
	}
}
