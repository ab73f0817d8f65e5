package session

import (
	"errors"
	"os"
	"strings"
	"testing"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/refusal"
	"fr/integration/testrepo"
	"fr/state"
)

const longAgo state.Timestamp = "2020-01-02T03:04:05+00:00"

func TestCheckID(t *testing.T) {
	for _, id := range []string{"a", "0b9e-4c", "with space", "...", ".hidden", "é", strings.Repeat("x", 200)} {
		if err := CheckID(id); err != nil {
			t.Errorf("CheckID(%q): %v", id, err)
		}
	}
	tooManyBytes := strings.Repeat("é", 101)
	for _, id := range []string{"", ".", "..", "a/b", "../a", `a\b`, "a\nb", "a\x00", "\x7f", strings.Repeat("x", 201), tooManyBytes} {
		if err := CheckID(id); !refusal.Is(err, refusal.BadSession) {
			t.Errorf("CheckID(%q) is %v, want a refusal", id, err)
		}
	}
}

func TestCurrent(t *testing.T) {
	for _, h := range harness.All {
		if h.SessionVariable != "" {
			t.Setenv(h.SessionVariable, "")
		}
	}
	for value, want := range map[string]Session{"s1": {ID: "s1", Harness: "claude"}, "": {}, "a/b": {}} {
		t.Setenv("CLAUDE_CODE_SESSION_ID", value)
		if got := Current(); got != want {
			t.Errorf("with the id %q: got %+v, want %+v", value, got, want)
		}
	}
}

func TestBindWritesRecordAndIndex(t *testing.T) {
	f := newFixture(t)
	w := f.workspace(testrepo.New(t), "a")
	f.expectBound("s1", "")

	f.bind(w, "s1")
	record := f.bind(w, "s2")

	f.expectSessions(w, "s1", "s2")
	f.expectBound("s1", w.Worktree)
	entry, err := state.ReadDocument[Entry](indexPath(f.home, "s2"))
	testrepo.Must(t, err)
	want := Entry{
		ID: "s2", Harness: "claude", RepoRoot: w.RepoRoot, Branch: "a", Worktree: w.Worktree, Profile: state.ProfileHost,
		AttachedAt: record.Sessions[1].AttachedAt, GitCommonDir: w.gitDir,
	}
	if entry != want || entry.AttachedAt == "" {
		t.Errorf("the index has %+v, want %+v", entry, want)
	}
}

func TestBindAgainKeepsTheBinding(t *testing.T) {
	f := newFixture(t)
	w := f.workspace(testrepo.New(t), "a")
	f.bind(w, "s1")
	f.update(w, func(r *state.Record) { r.Sessions[0].AttachedAt = longAgo })

	for _, c := range []struct{ harness, want string }{{UnknownHarness, "claude"}, {"codex", "codex"}} {
		record, err := Bind(t.Context(), f.home, w.gitDir, "a", Session{ID: "s1", Harness: c.harness})
		testrepo.Must(t, err)
		if got := record.Sessions; len(got) != 1 || got[0].Harness != c.want || got[0].AttachedAt != longAgo {
			t.Errorf("after binding as %s: got %+v, want one binding of %s with its first time", c.harness, got, c.want)
		}
	}
}

func TestBindToAWorkspaceThatIsGoneKeepsTheOldBinding(t *testing.T) {
	f := newFixture(t)
	w := f.workspace(testrepo.New(t), "a")
	f.bind(w, "s1")

	for _, gitDir := range []string{w.gitDir, testrepo.New(t).Repo(t).CommonDir} {
		if _, err := Bind(t.Context(), f.home, gitDir, "gone", Session{ID: "s1"}); !refusal.Is(err, refusal.NoWorkspace) {
			t.Errorf("got %v, want a refusal", err)
		}
		f.expectSessions(w, "s1")
		f.expectBound("s1", w.Worktree)
	}
}

func TestBindMovesTheSession(t *testing.T) {
	f, repo := newFixture(t), testrepo.New(t)
	a, b := f.workspace(repo, "a"), f.workspace(repo, "b")
	otherB := f.workspace(testrepo.New(t), "b")
	f.bind(a, "stays")
	f.bind(a, "moves")

	f.bind(b, "moves")
	f.expectSessions(a, "stays")
	f.expectSessions(b, "moves")
	f.expectBound("moves", b.Worktree)

	f.bind(otherB, "moves")
	f.expectSessions(b)
	f.expectSessions(otherB, "moves")
	f.expectBound("moves", otherB.Worktree)
	f.expectBound("stays", a.Worktree)
}

func TestBindMovesASessionWhoseEntryHasNoGitFolder(t *testing.T) {
	f := newFixture(t)
	first, second := f.workspace(testrepo.New(t), "a"), f.workspace(testrepo.New(t), "a")
	f.bind(first, "s1")
	testrepo.Must(t, state.WriteDocument(indexPath(f.home, "s1"), Entry{ID: "s1", RepoRoot: first.RepoRoot, Branch: "a"}, 0o600))
	f.expectBound("s1", first.Worktree)

	f.bind(second, "s1")
	f.expectSessions(first)
}

func TestBindRefusesABranchWithoutAWorkspace(t *testing.T) {
	f := newFixture(t)
	_, err := Bind(t.Context(), f.home, testrepo.New(t).Repo(t).CommonDir, "main", Session{ID: "s1"})
	if !refusal.Is(err, refusal.NoWorkspace) {
		t.Errorf("got %v, want a refusal", err)
	}
	f.expectExists(indexPath(f.home, "s1"), false)
}

func TestBoundNeedsTheRecordAndTheWorktree(t *testing.T) {
	f := newFixture(t)
	w := f.workspace(testrepo.New(t), "a")
	f.bind(w, "kept")
	f.bind(w, "dropped")
	f.expectBound("../sessions/kept", "")

	f.update(w, func(r *state.Record) { r.Sessions = r.Sessions[:1] })
	f.expectBound("dropped", "")
	f.expectBound("kept", w.Worktree)

	f.deleteWorktree(w)
	f.expectBound("kept", "")
}

func TestDetach(t *testing.T) {
	f := newFixture(t)
	w := f.workspace(testrepo.New(t), "a")
	f.bind(w, "stays")
	for name, c := range map[string]struct {
		gitDir    string
		loseIndex bool
	}{
		"outside a repository":  {"", false},
		"in its repository":     {w.gitDir, false},
		"in another repository": {testrepo.New(t).Repo(t).CommonDir, false},
		"without an index":      {w.gitDir, true},
	} {
		f.bind(w, "s1")
		if c.loseIndex {
			testrepo.Must(t, os.Remove(indexPath(f.home, "s1")))
		}
		for _, want := range [][]string{{"a"}, nil} { // the second call has nothing left to do
			branches, err := Detach(t.Context(), f.home, c.gitDir, "s1")
			testrepo.Must(t, err)
			f.expectList(name, branches, want...)
		}
		f.expectSessions(w, "stays")
		f.expectExists(indexPath(f.home, "s1"), false)
	}
}

func TestDetachRefusesANewerEntry(t *testing.T) {
	f := newFixture(t)
	w := f.workspace(testrepo.New(t), "a")
	f.bind(w, "s1")
	f.write(indexPath(f.home, "s1"), `{"version": 999}`)

	_, err := Detach(t.Context(), f.home, w.gitDir, "s1")
	if _, newer := errors.AsType[*state.NewerError](err); !newer {
		t.Errorf("got %v, want a NewerError", err)
	}
	f.expectSessions(w, "s1")
	f.expectExists(indexPath(f.home, "s1"), true)
}

func TestForgetKeepsTheEntryOfASessionThatMoved(t *testing.T) {
	f := newFixture(t)
	w, other := f.workspace(testrepo.New(t), "a"), f.workspace(testrepo.New(t), "a")
	f.bind(w, "stayed")
	beforeMove := f.bind(w, "moved")
	f.bind(other, "moved")

	testrepo.Must(t, Forget(t.Context(), f.home, beforeMove))
	f.expectExists(indexPath(f.home, "stayed"), false)
	f.expectBound("moved", other.Worktree)
}
