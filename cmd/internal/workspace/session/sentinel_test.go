package session

import (
	"errors"
	"testing"

	"fr/integration/testrepo"
	"fr/state"
)

func (f fixture) arm(id string, repo testrepo.Dir) {
	f.t.Helper()
	testrepo.Must(f.t, Arm(f.t.Context(), f.home, id, string(repo), "isolation"))
}

// expectArmed checks that a session has a sentinel with these live worktrees, and returns it.
func (f fixture) expectArmed(id string, worktrees ...string) Sentinel {
	f.t.Helper()
	sentinel, err := Armed(f.t.Context(), f.home, id)
	if err != nil || sentinel == nil {
		f.t.Fatalf("Armed(%q) is %v, %v; want a sentinel", id, sentinel, err)
	}
	f.expectList("the live worktrees of "+id, sentinel.Live(f.home), worktrees...)
	return *sentinel
}

func (f fixture) expectDisarmed(id string) {
	f.t.Helper()
	if sentinel, err := Armed(f.t.Context(), f.home, id); err != nil || sentinel != nil {
		f.t.Errorf("Armed(%q) is %v, %v; want none", id, sentinel, err)
	}
	f.expectExists(sentinelPath(f.home, id), false)
}

func TestArmAndDisarm(t *testing.T) {
	f, repo := newFixture(t), testrepo.New(t)
	f.expectDisarmed("s1")

	f.arm("s1", repo)
	if got := f.expectArmed("s1"); got.RepoRoot != string(repo) || got.Skill != "isolation" || got.StartedAt == "" {
		t.Errorf("the sentinel is %+v", got)
	}
	f.expectDisarmed("s2")
	if sentinel, err := Armed(t.Context(), f.home, "../sentinels/s1"); sentinel != nil || err != nil {
		t.Errorf("an invalid id gave %v, %v", sentinel, err)
	}

	testrepo.Must(t, Disarm(f.home, "s1"))
	f.expectDisarmed("s1")
	testrepo.Must(t, Disarm(f.home, "s1"))
}

func TestSentinelLastsAsLongAsItsWorkspaces(t *testing.T) {
	f, repo := newFixture(t), testrepo.New(t)
	a, b := f.workspace(repo, "a"), f.workspace(repo, "b")
	f.bind(a, "s1")
	f.expectArmed("s1", a.Worktree)
	_, err := Detach(t.Context(), f.home, "", "s1")
	testrepo.Must(t, err)
	f.expectDisarmed("s1")

	f.bind(a, "s1")
	f.arm("s1", repo)
	f.expectArmed("s1", a.Worktree)
	f.bind(b, "s1")
	f.bind(b, "s1")
	f.expectArmed("s1", a.Worktree, b.Worktree)

	f.deleteWorktree(b)
	f.expectArmed("s1", a.Worktree)
	f.deleteWorktree(a)
	f.expectDisarmed("s1")
}

func TestArmAgain(t *testing.T) {
	f, repo := newFixture(t), testrepo.New(t)
	live, gone := f.workspace(repo, "live"), f.workspace(repo, "gone")
	f.deleteWorktree(gone)
	for name, c := range map[string]struct {
		repo         testrepo.Dir
		listed, want []string
		keepsStart   bool
	}{
		"no workspace yet":    {repo, nil, nil, true},
		"one workspace left":  {repo, []string{gone.Worktree, live.Worktree}, []string{live.Worktree}, true},
		"all workspaces gone": {repo, []string{gone.Worktree}, nil, false},
		"another repository":  {testrepo.New(t), []string{live.Worktree}, nil, false},
	} {
		old := Sentinel{RepoRoot: string(repo), Skill: "old", StartedAt: longAgo, Workspaces: c.listed}
		testrepo.Must(t, writeSentinel(f.home, name, old))
		f.arm(name, c.repo)
		got := f.expectArmed(name, c.want...)
		if (got.StartedAt == longAgo) != c.keepsStart || len(got.Workspaces) != len(c.want) || got.RepoRoot != string(c.repo) {
			t.Errorf("%s: the sentinel is %+v", name, got)
		}
	}
}

func TestDisarmIfDone(t *testing.T) {
	f, repo := newFixture(t), testrepo.New(t)
	w := f.workspace(repo, "a")
	f.arm("working", repo)
	f.bind(w, "working")
	f.arm("unbound", repo)
	for _, id := range []string{"working", "unbound", "never armed", ""} {
		testrepo.Must(t, DisarmIfDone(t.Context(), f.home, id))
	}
	f.expectArmed("working", w.Worktree)
	f.expectExists(sentinelPath(f.home, "unbound"), false)

	f.deleteWorktree(w)
	testrepo.Must(t, DisarmIfDone(t.Context(), f.home, "working"))
	f.expectExists(sentinelPath(f.home, "working"), false)
}

func TestDamagedSentinelIsReportedAndKept(t *testing.T) {
	f := newFixture(t)
	w := f.workspace(testrepo.New(t), "a")
	for _, content := range []string{"{", `{"repo_root": "relative", "skill": "isolation"}`} {
		f.write(sentinelPath(f.home, "s1"), content)
		f.bind(w, "s1")
		testrepo.Must(t, DisarmIfDone(t.Context(), f.home, "s1"))
		_, err := Armed(t.Context(), f.home, "s1")
		if _, damaged := errors.AsType[*state.CorruptError](err); !damaged {
			t.Errorf("%s: got %v, want a CorruptError", content, err)
		}
	}
}
