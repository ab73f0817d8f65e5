package rescue_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/rescue"
	"fr/gitops"
	"fr/integration/testrepo"
	"fr/state"
	"fr/state/safefs"
)

func (f *fixture) save(options rescue.Options) rescue.Saved {
	f.Helper()
	from := rescue.Source{RepoRoot: f.record.RepoRoot, Worktree: f.record.Worktree, Branch: f.record.Branch}
	saved, err := rescue.Save(f.Context(), f.home, f.base.Repo(f), from, f.assess(options))
	testrepo.Must(f, err)
	return saved
}

func (f *fixture) list() rescue.Listing {
	f.Helper()
	listing, err := rescue.List(f.home)
	testrepo.Must(f, err)
	return listing
}

func (f *fixture) restore(saved rescue.Saved, into gitops.Checkout) rescue.Restored {
	f.Helper()
	found, err := f.list().Find(saved.ID[:5])
	testrepo.Must(f, err)
	restored, err := rescue.Restore(f.Context(), found, f.base.Repo(f), into)
	testrepo.Must(f, err)
	return restored
}

// replace removes the worktree and all that only it held, and makes a new one.
func (f *fixture) replace(script string) {
	f.base.Sh(f, `git worktree remove --force "$1"; `+script+`
		git reflog expire --expire=now --all; git gc -q --prune=now`, string(f.work))
	f.work, f.checkout, f.record = f.base.Workspace(f.T, "feat")
}

func TestFilesComeBackByteForByte(t *testing.T) {
	f := newFixture(t)
	f.work.Sh(t, `echo '* text=auto' >.gitattributes; printf 'two\r\n' >a; echo secret >.env; chmod 600 .env; ln -s /nowhere link
		echo >run; chmod +x run; mkdir -p scratch/deep; echo note >scratch/deep/n`)
	f.work.Write(t, "-odd\n\xff", "\x00")
	want := f.work.Contents(t)
	objects := f.base.Sh(t, `git count-objects -v; git for-each-ref`)
	saved := f.save(rescue.Options{})
	f.base.Expect(t, `git count-objects -v; git for-each-ref`, objects)
	f.replace("true")

	restored := f.restore(saved, f.checkout)
	if got := f.work.Contents(t); !maps.Equal(got, want) || len(restored.Written) != 7 {
		t.Fatalf("got %q\nwant %q\n%+v", got, want, restored)
	}
	if again := f.restore(saved, f.checkout); len(again.Same) != 7 {
		t.Fatalf("a second restore: %+v", again)
	}
	if info, err := os.Stat(f.list().Rescues[0].Dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Fatalf("the rescue is not private: %v, %v", info, err)
	}
}

func TestRestoreNeverOverwritesOrFollowsALink(t *testing.T) {
	f := newFixture(t)
	f.work.Sh(t, `echo two >a; echo old >.env; mkdir d; echo >d/n; git rm -q .gitignore`)
	saved := f.save(rescue.Options{})
	f.replace("true")
	f.work.Sh(t, `echo mine >a; echo new >.env; mkdir e; ln -s e d`)
	before := f.work.Contents(t)
	restored := f.restore(saved, f.checkout)
	if !slices.Equal(restored.Conflicts, []string{".env", "a", "d/n"}) || !slices.Equal(restored.Deleted, []string{".gitignore"}) ||
		!maps.Equal(before, f.work.Contents(t)) {
		t.Fatalf("%+v", restored)
	}
}

func TestStagedContentIsSavedBesideTheFile(t *testing.T) {
	f := newFixture(t)
	f.work.Sh(t, `echo staged >a; echo gone >b; echo same >c; git add .; echo later >a; rm b`)
	saved := f.save(rescue.Options{})
	f.replace("true")
	f.restore(saved, f.checkout)
	f.work.Expect(t, `grep . *`, "a:later\na.fr-staged:staged\nb:gone\nc:same")
}

func TestCommitsOutliveTheBranchAndGC(t *testing.T) {
	f := newFixture(t)
	stash := f.work.Sh(t, `echo >b; git add b; git commit -qm branch; git switch -q --detach; echo >c; git add c; git commit -qm detached
		echo two >a; git stash create; git checkout -q a`)
	saved := f.save(rescue.Options{Private: rescue.Private{Tips: gitops.Tips{Named: []gitops.Tip{{Name: "stash", ID: gitops.OID(stash)}}}}})
	f.replace("git branch -qD feat")
	f.restore(saved, f.checkout)
	f.base.Expect(t, "git log --format=%s rescue/"+saved.ID+"; git show rescue/"+saved.ID+"-2:a; git fsck", "detached\nbranch\nfirst\ntwo")
}

func TestSubmoduleWorkComesBack(t *testing.T) {
	for name, prepare := range map[string]string{"checked out": "git submodule -q update --init", "not checked out": "true"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.work.Sh(t, addSubmodule+`cd lib; echo >b; git add b; git commit -qm unpushed; echo two >a`)
			saved := f.save(rescue.Options{})
			f.replace("true")
			f.work.Sh(t, prepare)
			f.restore(saved, f.checkout)
			f.work.Expect(t, "cd lib; git log --format=%s rescue/"+saved.ID+"; git status --short; cat a; git fsck",
				"unpushed\nfirst\n M a\ntwo")
		})
	}
}

func TestShallowNestedCloneComesBack(t *testing.T) {
	f := newFixture(t)
	f.work.Sh(t, `git -C "$LIB" commit -q --allow-empty -m second; git clone -q --depth 1 "file://$LIB" c
		git -C c commit -q --allow-empty -m mine`)
	saved := f.save(rescue.Options{})
	into := testrepo.Dir(t.TempDir())
	f.restore(saved, gitops.Checkout{Dir: string(into)})
	into.Expect(t, `cd c; git log --format=%s; cat a`, "mine\nsecond\none")
}

func TestOnlyTheGitFolderIsLeft(t *testing.T) {
	f := newFixture(t)
	f.work.Sh(t, addSubmodule+`git -C lib commit -q --allow-empty -m inner; git switch -q --detach; git commit -q --allow-empty -m x
		echo staged >n; git add n; rm -rf "$PWD"`)
	if got := describe(f.assess(rescue.Options{})); got != "modified n; commit HEAD; lib: commit refs/heads/main" {
		t.Fatal(got)
	}
	into := testrepo.Dir(t.TempDir())
	f.restore(f.save(rescue.Options{}), gitops.Checkout{Dir: string(into)})
	into.Expect(t, `cat n; git -C lib log -1 --format=%s`, "staged\ninner")
}

func TestOnlyTheFolderIsLeft(t *testing.T) {
	f := newFixture(t)
	f.work.Sh(t, `mkdir -p node_modules c/.git/hooks; echo >node_modules/m; echo >c/.git/hooks/pre-commit`)
	f.checkout.GitDir = ""
	saved := f.save(rescue.Options{})
	if !slices.Equal(saved.Files, []string{".gitignore", "a", "c/.git/hooks/pre-commit"}) || len(saved.LeftOut) != 1 {
		t.Fatalf("%+v", saved)
	}
	into := testrepo.Dir(t.TempDir())
	into.Sh(t, `git init -q c`)
	restored := f.restore(saved, gitops.Checkout{Dir: string(into)})
	if !slices.Equal(restored.Conflicts, []string{"c/.git/hooks/pre-commit"}) {
		t.Fatalf("a hook joined a repository: %+v", restored)
	}
}

func TestNothingToLoseMakesNothing(t *testing.T) {
	f := newFixture(t)
	f.work.Sh(t, `mkdir node_modules; echo >node_modules/m`)
	saved := f.save(rescue.Options{})
	if made, _ := safefs.Exists(f.home.Cache); made || saved.ID != "" || len(saved.LeftOut) != 1 {
		t.Fatalf("%+v", saved)
	}
}

func TestDamagedCopyIsRefused(t *testing.T) {
	f := newFixture(t)
	f.work.Write(t, ".env", "secret")
	f.save(rescue.Options{})
	found := f.list().Rescues[0]
	testrepo.Dir(found.Dir).Write(t, "files/.env", "rotten")
	_, err := rescue.Restore(t.Context(), found, f.base.Repo(t), gitops.Checkout{Dir: t.TempDir()})
	if _, ok := errors.AsType[*state.CorruptError](err); !ok {
		t.Fatal(err)
	}
}

func TestFindAndExpire(t *testing.T) {
	f := newFixture(t)
	f.work.Write(t, ".env", "secret")
	first, second := f.save(rescue.Options{}), f.save(rescue.Options{})
	rescues := testrepo.Dir(filepath.Join(f.home.Cache, "rescues"))
	rescues.Write(t, ".killed/files/n", "half")

	listing := f.list()
	if newest, err := listing.Newest(f.base.Repo(t), "feat"); err != nil || newest.ID != second.ID ||
		len(listing.Rescues) != 2 || listing.Unreadable != nil {
		t.Fatalf("%+v, %v", listing, err)
	}
	_, err := listing.Newest(gitops.At("/another/.git"), "feat")
	if failure, ok := errors.AsType[*refusal.Error](err); !ok || failure.Code != refusal.NoRescue {
		t.Fatal(err)
	}
	_, err = rescue.Listing{Rescues: []rescue.Rescue{{ID: "ab1"}, {ID: "ab2"}}}.Find("ab")
	if failure, ok := errors.AsType[*refusal.Error](err); !ok || failure.Code != refusal.AmbiguousID {
		t.Fatal(err)
	}

	for _, step := range []struct {
		days, expired, left int
		dryRun              bool
	}{{29, 0, 2, false}, {31, 2, 2, true}, {31, 2, 0, false}} {
		expired, err := rescue.Expire(f.home, time.Now().AddDate(0, 0, step.days), step.dryRun)
		if err != nil || len(expired) != step.expired || len(f.list().Rescues) != step.left ||
			(step.expired > 0 && expired[1].ID != first.ID) {
			t.Fatalf("%+v: %+v, %v", step, expired, err)
		}
	}
	rescues.Expect(t, "ls -A", "")
}

func TestStashOutlivesTheRegistration(t *testing.T) {
	f := newFixture(t)
	stash := gitops.OID(f.work.Sh(t, `echo two >a; git stash create`))
	gone := gitops.Checkout{Dir: t.TempDir() + "/gone"}
	private := rescue.Private{Tips: gitops.Tips{Named: []gitops.Tip{{Name: "stash", ID: stash}}}}
	loss, err := rescue.Assess(t.Context(), f.base.Repo(t), gone, rescue.Options{Private: private})
	if err != nil || len(loss.Commits) != 1 || loss.Commits[0].ID != stash {
		t.Errorf("got %v, %v; want the stash %s", loss.Commits, err, stash)
	}
}
