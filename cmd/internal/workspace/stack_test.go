package workspace

import (
	"io"
	"testing"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/ui"
	"fr/integration/testrepo"
	"fr/state"
)

func TestUnstackKeepsWhereAChildStarts(t *testing.T) {
	ctx, home, dir := t.Context(), testrepo.Home(t), testrepo.New(t)
	start := dir.Sh(t, `git switch -qc parent; echo draft >a; git commit -qam parent; git rev-parse HEAD
		git switch -qc child; echo own >b; git add b; git commit -qm own
		git switch -q parent; echo final >a; git commit -qa --amend -m parent
		git switch -q main; git checkout -q parent -- a; git commit -qm squash`)
	p, err := repo.Operator{Home: home, Log: ui.New(io.Discard, false)}.Open(ctx, string(dir))
	testrepo.Must(t, err)
	_, err = p.Store.Create(ctx, "child", func(string, []state.Record) (state.Record, error) {
		return state.Record{Worktree: t.TempDir(), Target: state.ModeHost, Parent: "parent", ParentSHA: start}, nil
	})
	testrepo.Must(t, err)

	testrepo.Must(t, Unstack(ctx, p, "parent"))
	dir.Sh(t, "git branch -qD parent")

	record, err := p.Store.Find("child")
	testrepo.Must(t, err)
	base, err := upstream.Of(ctx, p).Base(ctx, record)
	testrepo.Must(t, err)
	if base.Name != "main" || string(base.Start) != start || len(base.Left) > 0 {
		t.Fatalf("the base is %+v, want main, starting at %s, with no deleted parent", base, start)
	}
}
