package guard

import (
	"os"
	"strings"
	"testing"

	"fr/integration/testrepo"
)

func (f fixture) expectEdits(t *testing.T, want Action, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if verdict := f.Edit(t.Context(), []string{os.ExpandEnv(path)}); verdict.Action != want {
			t.Errorf("%s: got %+v, want action %d", path, verdict, want)
		} else if want == Deny {
			f.checkSuggestions(t, verdict)
		}
	}
}

func TestEditsByLocation(t *testing.T) {
	f := newFixture(t)
	t.Setenv("OTHER", string(testrepo.New(t)))
	f.base.Sh(t, `touch tracked.log; git add -f tracked.log; git worktree add -q .claude/worktrees/agent-1; git worktree add -q "$HOME/own"
		ln -s "$BASE/src" "$WT/to-src"; ln -s "$BASE/new" "$WT/dangling"; ln -s "$WT/a" to-worktree; ln -s a sneaky.log; ln -s loop loop
		cp "$WT/.fr-isolation" .; cp "$WT/.fr-isolation" "$HOME/own"; ln -s "$BASE" "$HOME/base"
		git submodule -q add "$OTHER" sub; git clone -q "$OTHER" scratch/clone; git clone -q "$BASE" "$WT/nested"
		mkdir "$OTHER/.devcontainer"; echo {} >"$OTHER/.devcontainer/devcontainer.json"`)
	f.expectEdits(t, Deny, "a", "$BASE/a", "new/deep/file", "tracked.log", "scratch/../a", ".git/config", ":(top)x",
		"sneaky.log", "loop", "~/base/a", "$WT/to-src/b", "$WT/to-src/../a", "$WT/dangling", "sub/a", "$HOME/own/a")
	f.expectEdits(t, Pass, "new.log", "node_modules/x/y", "scratch/clone/a", "sub/x.log", "to-worktree", "$WT/a",
		"$WT/new/file", "$WT/nested/a", "$HOME/notes", "$OTHER/a", ".claude/worktrees/agent-1/a", "${BASE}-beside/a")
	if verdict := f.Edit(t.Context(), []string{"new.log", "a"}); verdict.Action != Deny {
		t.Errorf("a patch whose second file is in the base: %+v", verdict)
	}
	t.Setenv("FR_BASE_OK", "1")
	f.expectEdits(t, Pass, "a")
}

func TestWhatOptsARepositoryIn(t *testing.T) {
	f := newFixture(t)
	for file, want := range map[string]Action{
		".devcontainer/dev/devcontainer.json": Deny, ".devcontainer/fr-profiles.yaml": Deny, "docs/superpowers/plans/x.md": Deny,
		".devcontainer/devcontainer.json": Pass, ".devcontainer/scripts/setup.sh": Pass,
	} {
		repo := testrepo.New(t)
		repo.Write(t, file, "{}")
		f.expectEdits(t, want, repo.Path("a"))
	}
}

func TestAWorkspaceMustBeOnItsBranch(t *testing.T) {
	f := newFixture(t)
	f.worktree.Sh(t, `git switch -q --detach`)
	f.expectEdits(t, Pass, "$WT/a")
	f.worktree.Sh(t, `git switch -qc other`)
	f.expectEdits(t, Deny, "$WT/a")
	f.base.Sh(t, strings.Split(f.Edit(t.Context(), []string{f.worktree.Path("a")}).Reason, "`")[1])
	f.expectEdits(t, Pass, "$WT/a")
	f.worktree.Sh(t, `rm .fr-isolation`)
	f.expectEdits(t, Deny, "$WT/a")
}

func TestAllowlist(t *testing.T) {
	f := newFixture(t)
	f.base.Write(t, ".fr-isolation-allow",
		"\ufeff# notes\r\n\r\n  docs/*.md  \r\n[z-a]\r\n/TODO # mine\r\nplans/\r\napp/[id].ts\r\nv?.[ch]")
	f.base.Write(t, ".fr/isolation-allow", "my notes.txt\n")
	f.expectEdits(t, Pass, "docs/a.md", "docs/deep/a.md", "TODO", "plans/x/y", "app/[id].ts", "v1.c", "my notes.txt")
	f.expectEdits(t, Deny, "src/docs/a.md", "docs/a.mdx", "docs/../a.md", "# notes", ".fr-isolation-allow")
	reason := f.Edit(t.Context(), []string{"a"}).Reason
	if !strings.Contains(reason, `.fr-isolation-allow: line 4: "[z-a]" is not a shell pattern`) {
		t.Errorf("the mistake is not named: %s", reason)
	}
}
