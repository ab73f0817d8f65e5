// Package testrepo makes real repositories for tests.
package testrepo

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fr/gitops"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// T is what the helpers need of a test, or of one case of a property test.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Must fails the test on an error.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Home gives the test a home of its own, where git has an author and no other setting.
func Home(t *testing.T) state.Home {
	dir := Dir(safefs.RealPath(t.TempDir()))
	dir.Write(t, ".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n[protocol \"file\"]\nallow = always\n[core]\nfsync = none\n")
	t.Setenv("HOME", string(dir))
	t.Setenv("XDG_CONFIG_HOME", dir.Path(".config"))
	t.Setenv("GIT_CONFIG_GLOBAL", dir.Path(".gitconfig"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	home, err := state.FindHome()
	Must(t, err)
	return home
}

// Dir is a folder to work in.
type Dir string

// New makes a repository whose branch main has one commit, with the files a and .gitignore.
func New(t *testing.T) Dir {
	dir := Dir(safefs.RealPath(t.TempDir()))
	dir.Sh(t, `git init -q -b main; echo one >a; printf '*.log\n.env\nnode_modules/\nscratch/\n' >.gitignore
		git add .; git commit -qm first`)
	return dir
}

// Path is the full path of a name in the folder.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// Sh runs a script that must succeed, and returns its output without the last line end.
func (d Dir) Sh(t T, script string, args ...string) string {
	t.Helper()
	out, err := runner.Capture(context.Background(), runner.Command{
		Name: "sh", Args: append([]string{"-ec", script, "sh"}, args...), Dir: string(d), Env: gitops.Environ(),
	})
	Must(t, err)
	return strings.TrimSuffix(string(out.Stdout), "\n")
}

// Write writes a file, making its folders.
func (d Dir) Write(t T, name, content string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(d.Path(name)), 0o777))
	Must(t, os.WriteFile(d.Path(name), []byte(content), 0o666))
}

// Expect fails the test unless a script prints that.
func (d Dir) Expect(t T, script, want string) {
	t.Helper()
	if got := d.Sh(t, script); got != want {
		t.Fatalf("%s\nprinted %q\nwant    %q", script, got, want)
	}
}

// Contents describes each file and link outside .git: its mode, then its bytes or target.
func (d Dir) Contents(t T) map[string]string {
	t.Helper()
	contents := map[string]string{}
	Must(t, filepath.WalkDir(string(d), func(file string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(file, string(d)+"/")
		if err != nil || entry.IsDir() || name == ".git" || strings.HasPrefix(name, ".git/") {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if entry.Type() == fs.ModeSymlink {
			target, err := os.Readlink(file)
			contents[name] = "link " + target
			return err
		}
		data, err := os.ReadFile(file)
		contents[name] = info.Mode().String() + " " + string(data)
		return err
	}))
	return contents
}

// Repo opens the repository that holds the folder.
func (d Dir) Repo(t T) *gitops.Repo {
	t.Helper()
	repo, err := gitops.Discover(context.Background(), string(d))
	Must(t, err)
	return repo
}

// Workspace adds a worktree on a branch, which is made if need be, guarded as one with a container is.
func (d Dir) Workspace(t *testing.T, branch string) (Dir, gitops.Checkout, state.Record) {
	t.Helper()
	dir := Dir(safefs.RealPath(filepath.Join(t.TempDir(), "work")))
	d.Sh(t, `git branch "$2" 2>/dev/null || true; git worktree add -q "$1" "$2"`, string(dir), branch)
	checkout, err := d.Repo(t).Harden(t.Context(), dir.Repo(t).Here)
	Must(t, err)
	return dir, checkout, state.Record{RepoRoot: string(d), Branch: branch, Worktree: string(dir), Slug: state.Slug(branch)}
}
