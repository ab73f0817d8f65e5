package worktree_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"fr/cmd/internal/worktree"
	"fr/integration/testrepo"
	"fr/state"
	"fr/state/safefs"
)

// fixture is a repository, and a worktree named work that has not been added yet. parent is the folder for worktrees.
type fixture struct {
	worktree.Worktree
	base, parent testrepo.Dir
}

func newFixture(t *testing.T) fixture {
	home := testrepo.Home(t)
	base, parent := testrepo.New(t), testrepo.Dir(safefs.RealPath(t.TempDir()))
	return fixture{Worktree: worktree.Worktree{Home: home, Repo: base.Repo(t), Dir: parent.Path("work")}, base: base, parent: parent}
}

// add adds the worktree, locked, on branch feat, with an uncommitted file in a read-only folder.
func (f fixture) add(t *testing.T) {
	t.Helper()
	f.base.Sh(t, "git branch feat")
	testrepo.Must(t, f.AddOnBranch(t.Context(), "feat", worktree.WorkspaceLock))
	f.parent.Sh(t, "cd work; git reset -q --hard; mkdir cache; echo >cache/f; chmod 555 cache")
	f.base.Expect(t, "git worktree list --porcelain | grep ^locked", "locked "+string(worktree.WorkspaceLock))
}

// expectLeft checks the names in the parent folder, and those in git's registry of worktrees.
func (f fixture) expectLeft(t *testing.T, folders, registered string) {
	t.Helper()
	f.parent.Expect(t, "ls -A | xargs", folders)
	f.base.Expect(t, "ls -A .git/worktrees 2>/dev/null | xargs", registered)
}

func TestRemoveDeletesALockedWorktreeAndKeepsItsBranch(t *testing.T) {
	f := newFixture(t)
	f.add(t)
	for range 2 {
		testrepo.Must(t, f.Remove(t.Context()))
		f.expectLeft(t, "", "")
	}
	f.base.Expect(t, "git show feat:a", "one")
}

func TestRemoveKeepsAFolderThatIsNotOwned(t *testing.T) {
	for name, script := range map[string]string{
		"a plain folder":                   "mkdir work",
		"another repository":               "git init -q work",
		"a worktree of another repository": `git clone -q "$1" "$HOME/clone"; git -C "$HOME/clone" worktree add -q "$PWD/work"`,
		"a copy of another worktree":       `git -C "$1" worktree add -q "$HOME/other"; cp -R "$HOME/other" work`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.parent.Sh(t, script+"; echo mine >work/notes", string(f.base))
			registered := f.base.Sh(t, "git worktree list --porcelain")
			testrepo.Must(t, f.Remove(t.Context()))
			f.parent.Expect(t, "cat work/notes", "mine")
			f.base.Expect(t, "git worktree list --porcelain", registered)
		})
	}
}

func TestRemoveDeletesAnEmptyFolderThatIsNotOwned(t *testing.T) {
	f := newFixture(t)
	f.parent.Sh(t, "mkdir work")
	testrepo.Must(t, f.Remove(t.Context()))
	f.expectLeft(t, "", "")
}

func TestRemoveDeletesAReservedFolderThatGitDoesNotKnow(t *testing.T) {
	f := newFixture(t)
	f.Reserved = true
	f.parent.Write(t, "work/notes", "scratch")
	testrepo.Must(t, f.Remove(t.Context()))
	f.expectLeft(t, "", "")
}

func TestRemoveFinishesAnInterruptedRemoval(t *testing.T) {
	for name, script := range map[string]string{
		"after the rename":                        `mv work "$1"`,
		"during the deletion":                     `mv work "$1"; rm "$1/.git" "$1/a"`,
		"before unregistering":                    `chmod -R u+w work; rm -r work`,
		"of an earlier worktree at the same path": `cp -R work "$1"`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.add(t)
			trash := f.parent.Path("." + f.ID() + ".fr-removing")
			if id, isTrash := worktree.TrashOf(trash); !isTrash || id != f.ID() {
				t.Errorf("TrashOf gave %q, %v", id, isTrash)
			}
			f.parent.Sh(t, script, trash)
			testrepo.Must(t, f.Remove(t.Context()))
			f.expectLeft(t, "", "")
		})
	}
}

func TestRemoveWhenTheRepositoryIsGone(t *testing.T) {
	f := newFixture(t)
	f.add(t)
	checkout, err := f.Checkout()
	testrepo.Must(t, err)
	f.base.Sh(t, "rm -rf .git")

	// Without the repository, only fr's own record proves that the folder is fr's.
	testrepo.Must(t, f.Remove(t.Context()))
	f.parent.Expect(t, "cat work/a", "one")
	testrepo.Must(t, f.Runtime().SetLocator(state.Locator{GitCommonDir: f.Repo.CommonDir, GitDir: checkout.GitDir, Worktree: f.Dir}))
	testrepo.Must(t, f.Remove(t.Context()))
	f.parent.Expect(t, "ls -A", "")
	f.base.Expect(t, "ls -A | xargs", ".gitignore a")
}

func TestRemoveLeavesOtherWorktreesAlone(t *testing.T) {
	f := newFixture(t)
	f.add(t)
	// `git worktree prune` would unregister work2, whose folder is missing.
	f.base.Sh(t, `git worktree add -q "$1/work1"; git worktree add -q "$1/work2"; rm -r "$1/work2"`, string(f.parent))
	// The worktree's own files point at work1, and must not be followed.
	f.parent.Sh(t, "echo mine >work1/notes; ln -s ../work1 work/link; cp work1/.git work/.git")
	testrepo.Must(t, f.Remove(t.Context()))
	f.expectLeft(t, "work1", "work1 work2")
	f.parent.Expect(t, "cd work1; git status --short; cat notes", "?? notes\nmine")
}

func TestCheckMounted(t *testing.T) {
	madeAt := time.Date(2024, time.June, 1, 12, 0, 0, 0, time.UTC)
	earlier, later := madeAt.Add(-time.Hour), madeAt.Add(time.Hour)
	for _, c := range []struct {
		name string
		// The worktree is repo/work. existing is the deepest folder of that path that exists, and modified is its time.
		existing         string
		modified, madeAt time.Time
		inCache          bool
		wantError        string
	}{
		{name: "deleted by the user", existing: "repo", modified: later, madeAt: madeAt},
		{name: "emptied by the user", existing: "repo/work", modified: later, madeAt: madeAt},
		{name: "a rounded time", existing: "repo", modified: madeAt.Add(-time.Second), madeAt: madeAt},
		{name: "an unknown age", existing: "repo", modified: earlier},
		{name: "the parent is a bare mount point", existing: "repo", modified: earlier, madeAt: madeAt, wantError: "is older than"},
		{name: "the worktree is a bare mount point", existing: "repo/work", modified: earlier, madeAt: madeAt, wantError: "is older than"},
		{name: "the parent is missing", modified: later, madeAt: madeAt, wantError: "is missing"},
		{name: "the cache was cleared", modified: later, madeAt: madeAt, inCache: true},
		{name: "the cache is a bare mount point", modified: earlier, madeAt: madeAt, inCache: true, wantError: "is older than"},
	} {
		t.Run(c.name, func(t *testing.T) {
			home, root := testrepo.Home(t), t.TempDir()
			if c.inCache {
				root = home.Worktrees()
			}
			existing := filepath.Join(root, c.existing)
			testrepo.Must(t, os.MkdirAll(existing, 0o777))
			testrepo.Must(t, os.Chtimes(existing, c.modified, c.modified))
			err := worktree.Worktree{Home: home, Dir: filepath.Join(root, "repo", "work")}.CheckMounted(c.madeAt)
			if (err != nil) != (c.wantError != "") || (err != nil && !strings.Contains(err.Error(), c.wantError)) {
				t.Errorf("got %v, want an error with %q", err, c.wantError)
			}
		})
	}
}
