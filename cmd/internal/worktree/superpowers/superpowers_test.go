package superpowers_test

import (
	"slices"
	"strings"
	"testing"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/superpowers"
	"fr/gitops"
	"fr/integration/testrepo"
	"fr/state"
)

type fixture struct {
	*testing.T
	base, work testrepo.Dir
	checkout   gitops.Checkout
	record     state.Record
}

// newFixture has a workspace with the committed records plan and old.
func newFixture(t *testing.T) *fixture {
	testrepo.Home(t)
	f := &fixture{T: t, base: testrepo.New(t)}
	f.work, f.checkout, f.record = f.base.Workspace(t, "feat/x")
	f.work.Sh(t, `mkdir -p docs/superpowers/runs; cd docs/superpowers; echo v1 >plan; echo old >old; git add .; git commit -qm records`)
	return f
}

func (f *fixture) records() testrepo.Dir { return testrepo.Dir(f.work.Path("docs/superpowers")) }

func (f *fixture) down() superpowers.Saved {
	f.Helper()
	saved, err := superpowers.Save(f.Context(), f.base.Repo(f), f.checkout, f.record, true)
	testrepo.Must(f, err)
	f.base.Sh(f, `git worktree remove --force "$1"`, string(f.work))
	return saved
}

func (f *fixture) add() { f.work, f.checkout, f.record = f.base.Workspace(f.T, "feat/x") }

func (f *fixture) restore(want ...string) {
	f.Helper()
	var log strings.Builder
	testrepo.Must(f, superpowers.Restore(f.Context(), f.base.Repo(f), f.checkout, f.record, ui.New(&log, false)))
	for _, text := range want {
		if !strings.Contains(log.String(), text) {
			f.Fatalf("%q is not in:\n%s", text, &log)
		}
	}
}

func TestRecordsComeBack(t *testing.T) {
	f := newFixture(t)
	f.records().Sh(t, `echo v2 >plan; echo new >new; echo log >journal.log; rm old; echo other >../../elsewhere`)
	saved := f.down()
	if len(saved.Files) != 3 || !slices.Equal(saved.Deleted, []string{"docs/superpowers/old"}) {
		t.Fatalf("%+v", saved)
	}
	f.base.Expect(t, `cd .git/fr/preserved/feat__x; cat files/docs/superpowers/plan
		sed -n 's/^  "\([a-z_]*\)".*/\1/p' teardown.json | xargs`,
		"v2\nbranch deleted files forced head runs torn_down_at version worktree")
	f.add()
	f.restore("restored the preserved record docs/superpowers/new", "docs/superpowers/old had been deleted")
	f.records().Expect(t, `grep . *`, "journal.log:log\nnew:new\nold:old\nplan:v2")
	f.base.Expect(t, `ls .git/fr/preserved`, "")
}

func TestConflictKeepsTheCopyThroughAnotherDown(t *testing.T) {
	f := newFixture(t)
	f.records().Write(t, "plan", "first\n")
	f.down()
	f.add()
	f.records().Sh(t, `echo committed >plan; git commit -qam later`)
	f.restore("conflict: docs/superpowers/plan")
	f.records().Expect(t, `cat plan`, "committed")

	f.records().Write(t, "plan", "second\n")
	if saved := f.down(); saved.SetAside == "" {
		t.Fatalf("%+v", saved)
	}
	f.base.Expect(t, `cat .git/fr/preserved/*/files/docs/superpowers/plan | sort`, "first\nsecond")
}

func TestUnrelatedBranchGetsNothing(t *testing.T) {
	f := newFixture(t)
	f.records().Write(t, "new", "new\n")
	f.down()
	f.base.Sh(t, `git branch -qD feat/x; git reflog expire --expire=now --all; git gc -q --prune=now`)
	f.add()
	f.restore("set aside")
	f.work.Expect(t, `ls`, "a")
	f.base.Expect(t, `cat .git/fr/preserved/feat__x~*/files/docs/superpowers/new`, "new")
}

func TestNothingIsReadThroughALink(t *testing.T) {
	f := newFixture(t)
	outside := testrepo.Dir(t.TempDir())
	outside.Write(t, "superpowers/plan", "secret")
	outside.Write(t, "superpowers/runs/r.yaml", "steps: {a: {state: running}}")
	f.work.Sh(t, `rm -r docs; ln -s "$1" docs`, string(outside))
	if runs, err := superpowers.ActiveRuns(string(f.work), "feat/x"); err != nil || runs != nil {
		t.Fatal(runs, err)
	}
	if saved := f.down(); len(saved.Files) != 0 || len(saved.Deleted) != 2 {
		t.Fatalf("%+v", saved)
	}
}

func TestCleanWorkspacePreservesNothing(t *testing.T) {
	if saved := newFixture(t).down(); saved.Dir != "" {
		t.Fatalf("%+v", saved)
	}
}

func TestActiveRuns(t *testing.T) {
	f := newFixture(t)
	for name, text := range map[string]string{
		"a": "\ufeffrun: r1\r\nbranch: feat/x\r\ncursor: build\r\nsteps:\r\n  plan: {state: done}\r\n  build: {state: running}\r\n",
		"b": "run: r2\nsteps: {plan: {state: done}}",
		"c": "run: r3\nbranch: other\nsteps: {plan: {state: pending}}",
		"d": "steps: [",
	} {
		f.records().Write(t, "runs/"+name+".yaml", text)
	}
	runs, err := superpowers.ActiveRuns(string(f.work), "feat/x")
	if want := []superpowers.Run{
		{ID: "r1", Cursor: "build", Active: true, File: "docs/superpowers/runs/a.yaml"},
		{ID: "d", Active: true, File: "docs/superpowers/runs/d.yaml"},
	}; err != nil || !slices.Equal(runs, want) {
		t.Fatal(runs, err)
	}
}
