package policy

import (
	"os"
	"path/filepath"
	"testing"

	"fr/integration/testrepo"
	"fr/state/safefs"
)

// linkedCheckout makes a checkout that is full of links, inside a folder with a protected name.
func linkedCheckout(t testrepo.T, temp string) string {
	root := filepath.Join(safefs.RealPath(temp), ".claude/worktrees/app")
	testrepo.Must(t, os.MkdirAll(root, 0o755))
	testrepo.Dir(root).Sh(t, `mkdir -p src/deep .codex .claude ../../../outside/deep .fr-leases/run; touch .codex/auth.json src/plain
		ln -s ../../../outside/deep out; ln -s ../../../missing dangling; ln -s loop loop; ln -s src/deep in; ln -s "$PWD/src" absolute
		ln -s .codex/auth.json alias; ln .codex/auth.json hard; ln -s ../src/plain .claude/memory.json
		ln -s ../../.codex .fr-leases/run/up`)
	return root
}

func TestCheck(t *testing.T) {
	testrepo.Home(t)
	root := linkedCheckout(t, t.TempDir())
	for _, row := range []struct {
		operation      Operation
		path, approval string
		want           Status
		protected      bool
	}{
		{Write, "", "", Allowed, false},
		{Write, "src/new/file", "", Allowed, false},
		{Write, root + "/cache/logs/auth.json", "", Allowed, false},
		{Write, ".claude/logs-policy.md", "", Allowed, false},
		{Write, ".github/ci.yml", "", Allowed, false},
		{Write, "in/../file", "", Allowed, false},
		{Write, "absolute/file", "", Allowed, false},
		{Write, ".fr-leases/run/db.sqlite", "", Allowed, false},

		{Write, "../../../file", "", Blocked, false},
		{Write, "../../../file", "T-1", Blocked, false},
		{Write, "out/file", "", Blocked, false},
		{Write, "out/../file", "", Blocked, false},
		{Write, "dangling", "", Blocked, false},
		{Write, "loop", "", Blocked, false},
		{Write, "~/.bashrc", "", Blocked, false},

		{Write, ".claude/logs/today", "", Blocked, true},
		{Write, ".Codex/Auth.json", "", Blocked, true},
		{Write, "src/state.sqlite", "", Blocked, true},
		{Write, "alias", "", Blocked, true},
		{Write, "hard", "", Blocked, true},
		{Write, ".claude/memory.json", "", Blocked, true},
		{Write, ".fr-leases/run/up/auth.json", "", Blocked, true},
		{Write, ".git/hooks/pre-commit", "", Blocked, true},
		{Write, ".claude/worktree-prepare.json", "", Blocked, true},

		{Read, "out/file", "", Allowed, false},
		{Read, "alias", "", Warning, true},
		{DestructiveFile, "src", "T-1", Allowed, false},
		{DestructiveFile, "out/file", "T-1", Blocked, false},
		{ExternalWrite, "out/file", "T-1", Allowed, false},
		{AccountInstallSync, "~/.claude/settings.json", "T-1", Allowed, false},
		{AccountInstallSync, "~/.claude/.credentials.json", "T-1", Blocked, true},
		{Network, "https://example.com/db.sqlite", "T-1", Allowed, false},
	} {
		got := Check(root, Request{Operation: row.operation, Path: row.path, Dir: root, ApprovalID: row.approval})
		if got.Status != row.want || got.ProtectedPath != row.protected {
			t.Errorf("%+v: got %+v", row, got)
		}
	}
}

func TestEachRiskyOperationNeedsAnApproval(t *testing.T) {
	for _, word := range []string{
		"destructive_file", "Dependency-Install", "network", "external_write", "account_root_install_sync", "generated_state_promotion",
	} {
		operation, err := ParseOperation(word)
		testrepo.Must(t, err)
		for approval, want := range map[string]Status{"": Blocked, " ": Blocked, "T-1": Allowed} {
			if got := Check("/work", Request{Operation: operation, ApprovalID: approval}); got.Status != want || !got.ApprovalRequired {
				t.Errorf("%s with %q: got %+v", word, approval, got)
			}
		}
	}
}

// For a path that exists, safefs.Follow must agree with filepath.EvalSymlinks.
func FuzzResolve(f *testing.F) {
	root := linkedCheckout(f, f.TempDir())
	for _, path := range []string{"out/..", "in/../plain", "absolute//deep/.", "alias", "loop/x", "../app/.fr-leases/run/up"} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		path = root + "/" + path
		got, ends := safefs.Follow("/", path)
		if want, err := filepath.EvalSymlinks(path); err == nil && (got != want || !ends) {
			t.Fatalf("%q leads to %q, not %q", path, want, got)
		}
	})
}
