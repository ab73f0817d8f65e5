package rescue_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"fr/cmd/internal/worktree/rescue"
	"fr/gitops"
	"fr/integration/testrepo"
	"fr/runner"
	"fr/state"
)

type fixture struct {
	*testing.T
	home       state.Home
	base, work testrepo.Dir
	checkout   gitops.Checkout
	record     state.Record
}

// newFixture has a workspace on branch feat. Scripts find a repository to clone in $LIB.
func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, home: testrepo.Home(t), base: testrepo.New(t)}
	t.Setenv("LIB", string(testrepo.New(t)))
	f.work, f.checkout, f.record = f.base.Workspace(t, "feat")
	return f
}

const addSubmodule = `git submodule -q add "$LIB" lib; git commit -qm lib; `

func (f *fixture) assess(options rescue.Options) rescue.Loss {
	f.Helper()
	loss, err := rescue.Assess(f.Context(), f.base.Repo(f), f.checkout, options)
	testrepo.Must(f, err)
	return loss
}

func describe(loss rescue.Loss) string {
	var facts []string
	work := func(prefix string, w rescue.Work) {
		for _, change := range w.Changes {
			facts = append(facts, fmt.Sprintf("%s%s %s", prefix, change.Kind, change.Path))
		}
		if w.Operation != gitops.NoOperation {
			facts = append(facts, prefix+string(w.Operation))
		}
		for _, tip := range w.Commits {
			facts = append(facts, prefix+"commit "+tip.Name)
		}
		for _, tip := range w.Incidental {
			facts = append(facts, prefix+"incidental "+tip.Name)
		}
	}
	work("", loss.Work)
	for _, nested := range loss.Nested {
		work(nested.Path+": ", nested.Work)
	}
	for _, name := range loss.Ignored {
		facts = append(facts, "ignored "+name)
	}
	for _, omission := range loss.LeftOut {
		facts = append(facts, fmt.Sprintf("%s %s", omission.Reason, omission.Path))
	}
	return strings.Join(facts, "; ")
}

func TestAssess(t *testing.T) {
	for _, c := range []struct {
		name, script, want string
		unsaved            bool
	}{
		{"commits on the branch, amended", `git commit -q --allow-empty -m x; git commit -q --amend --allow-empty -m y`, "", false},
		{"hidden untracked file", `git config status.showUntrackedFiles no; echo >n`, "untracked n", true},
		{"skip-worktree edit", `git update-index --skip-worktree a; echo two >a`, "modified a", true},
		{"assume-unchanged edit", `git update-index --assume-unchanged a; echo two >a`, "modified a", true},
		{"the same in a split index", `git update-index --assume-unchanged a; git update-index --split-index; echo two >a`,
			"modified a", true},
		{"the same in index version 4", `git update-index --assume-unchanged --index-version 4 a; echo two >a`, "modified a", true},
		{"the same with SHA-256", `git init -q --object-format=sha256 scratch/s; cd scratch/s; echo >f; git add f; git commit -qm f
			git update-ref refs/remotes/origin/main HEAD; git update-index --assume-unchanged f; echo two >f`,
			"scratch/s: modified scratch/s/f", true},
		{"staged only", `echo two >a; git add a; echo one >a`, "modified a", true},
		{"detached at a branch", `git switch -q --detach`, "", false},
		{"detached commit", `git switch -q --detach; git commit -q --allow-empty -m x`, "commit HEAD", true},
		{"left behind", `git switch -q --detach; for m in x y; do git commit -q --allow-empty -m $m; done; git switch -q feat`,
			"incidental reflog", false},
		{"worktree ref", `git update-ref refs/worktree/x $(git commit-tree -m x HEAD^{tree})`, "commit refs/worktree/x", true},
		{"merge under way", `git merge -q --no-commit --no-ff $(git commit-tree -m x -p HEAD HEAD^{tree})`,
			"merge; commit MERGE_HEAD", true},
		{"ignored", `echo >.env; echo >marker.log; mkdir -p scratch/x scratch/target node_modules/m
			echo >scratch/target/CACHEDIR.TAG; echo >scratch/x/n; echo >node_modules/m/i; mkfifo scratch/p`,
			"ignored .env; ignored scratch/x/n; rebuildable node_modules/; rebuildable scratch/target/", false},
		{"data under a rebuildable name", `mkdir -p scratch/target; echo >scratch/target/labels`, "ignored scratch/target/labels", false},
		{"folder that ignores itself", `mkdir -p .venv/bin; echo '*' >.venv/.gitignore; echo >.venv/bin/python`,
			"rebuildable .venv/", false},
		{"unignored folder with a rebuildable name", `mkdir target; echo >target/n`, "untracked target/n", true},
		{"too large", `mkdir scratch; echo >scratch/small; dd if=/dev/null of=scratch/big bs=1048576 seek=101`,
			"ignored scratch/small; too-large scratch/", false},
		{"clean submodule", addSubmodule, "", false},
		{"dirty submodule", addSubmodule + `echo two >lib/a; echo >lib/.env`, "lib: modified lib/a; ignored lib/.env", true},
		{"submodule stashes", addSubmodule + `cd lib; for n in 2 3; do echo $n >a; git stash -q; done`,
			"lib: commit stash; lib: commit stash", true},
		{"submodule commit, recorded", addSubmodule + `git -C lib commit -q --allow-empty -m x; git commit -qam bump`,
			"lib: commit refs/heads/main", true},
		{"submodule commit, no folder", addSubmodule + `git -C lib commit -q --allow-empty -m x; git submodule -q deinit -f lib`,
			"lib: commit refs/heads/main", true},
		{"files where no submodule is checked out", addSubmodule + `git submodule -q deinit lib; echo >lib/n`,
			"lib: untracked lib/n", true},
		{"ignored clean clone", `git clone -q "$LIB" scratch/c`, "", false},
		{"repository in an ignored clone", `git clone -q "$LIB" scratch/c; cd scratch/c
			git init -q -b x scratch/d; git -C scratch/d commit -q --allow-empty -m x`,
			"scratch/c/scratch/d: commit refs/heads/x", true},
		{"repository in a tracked folder", `mkdir s; echo >s/n; git add s; git commit -qm s
			cd s; git init -q -b x; git add n; git commit -qm x`,
			"s: commit refs/heads/x", true},
		{"edit that only a repository in a tracked folder sees", `mkdir s; echo >s/n; git add s; git commit -qm s; cd s; git init -q`,
			"ignored s/n", false},
		{"edit in a deep ignored clone", `mkdir s; echo >s/n; git add s; git commit -qm s; git clone -q "$LIB" s/scratch/x/c
			echo two >s/scratch/x/c/a`, "s/scratch/x/c: modified s/scratch/x/c/a", true},
		{"worktree of another repository", `git -C "$LIB" worktree add -q "$PWD/scratch/w"`, "", false},
		{"detached commit in a worktree of another repository", `git -C "$LIB" worktree add -q --detach "$PWD/scratch/w"
			git -C scratch/w commit -q --allow-empty -m x`, "scratch/w: commit HEAD", true},
		{"detached commit in an outside worktree of a clone", `git clone -q "$LIB" scratch/c
			git -C scratch/c worktree add -q --detach "$HOME/w"; git -C "$HOME/w" commit -q --allow-empty -m x`,
			"scratch/c: commit worktrees/w/HEAD", true},
		{"repository in place of .git", `rm .git; git init -q -b x; git commit -q --allow-empty -m x`,
			"replaced-git: commit refs/heads/x", true},
		{"empty repository in place of .git", `rm .git; git init -q`, "", false},
		{"damaged repository in place of .git", `rm .git; mkdir -p .git/objects; echo >.git/objects/x`, "ignored .git/objects/x", false},
		{"clone of a tag in a rebuildable folder", `git -C "$LIB" tag v1; git clone -q --depth 1 -b v1 "file://$LIB" node_modules/a/c`,
			"rebuildable node_modules/", false},
		{"tag on no branch in a rebuildable folder", `git -C "$LIB" tag v1 $(git -C "$LIB" commit-tree -m x HEAD^{tree})
			git clone -q "$LIB" node_modules/c; git -C node_modules/c checkout -q v1`,
			"node_modules/c: incidental reflog; rebuildable node_modules/", false},
		{"an earlier FETCH_HEAD", `git -C "$LIB" update-ref refs/pull/1 $(git -C "$LIB" commit-tree -m x HEAD^{tree})
			git clone -q "$LIB" scratch/c; cd scratch/c; git fetch -q origin refs/pull/1; git checkout -q FETCH_HEAD
			git fetch -q`, "", false},
		{"commit in a rebuildable folder", `git clone -q "$LIB" node_modules/a/c; git -C node_modules/a/c commit -q --allow-empty -m x`,
			"node_modules/a/c: commit refs/heads/main; rebuildable node_modules/", true},
		{"edits in a rebuildable folder", `git clone -q "$LIB" node_modules/c; echo two >node_modules/c/a; echo >node_modules/c/n`,
			"node_modules/c: modified node_modules/c/a; ignored node_modules/c/n; rebuildable node_modules/", false},
		{"bare repository in a rebuildable folder", `git init -q --bare --template= node_modules/b; echo >node_modules/.git`,
			"ignored node_modules/b/HEAD; ignored node_modules/b/config; rebuildable node_modules/", false},
		{"pod's clone in a rebuildable folder", `mkdir -p node_modules/c/.git-of-pod; echo >node_modules/c/edited; echo >node_modules/n`,
			"ignored node_modules/c/edited; rebuildable node_modules/", false},
		{"link to a folder outside", `ln -s "$LIB" out.log`, "ignored out.log", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.work.Sh(t, c.script)
			loss := f.assess(rescue.Options{Disposable: func(name string) bool { return name == "marker.log" }})
			if got := describe(loss); got != c.want || loss.Unsaved() != c.unsaved {
				t.Errorf("got %q, unsaved %v\nwant %q, unsaved %v", got, loss.Unsaved(), c.want, c.unsaved)
			}
			if glance := f.assess(rescue.Options{Glance: true}); glance.Dirty() != loss.Dirty() {
				t.Errorf("dirty at a glance: %v, in full: %v", glance.Dirty(), loss.Dirty())
			}
			if got := len(loss.Irreplaceable()) > 0; got != (c.name == "too large") {
				t.Errorf("irreplaceable: %v", loss.Irreplaceable())
			}
		})
	}
}

func TestAssessOfACleanWorktreeIsOneSurvey(t *testing.T) {
	f := newFixture(t)
	f.work.Sh(t, `git commit -q --allow-empty -m x`)
	repo, calls := f.base.Repo(t), 0
	loss, err := rescue.Assess(runner.WithTrace(t.Context(), func(runner.Command) { calls++ }), repo, f.checkout, rescue.Options{})
	if err != nil || !loss.Empty() || calls != 1 {
		t.Fatalf("%q, %v, after %d calls", describe(loss), err, calls)
	}
}

func TestNestedSettingsNeverRun(t *testing.T) {
	f := newFixture(t)
	f.work.Sh(t, addSubmodule+`git clone -q "$LIB" clone
		for r in lib clone; do (cd $r; echo '* filter=x' >.gitattributes; git commit -q --allow-empty -m x
		echo two >a; git add a; echo six >a
			git config filter.x.clean "touch $HOME/ran; cat"; git config core.fsmonitor "touch $HOME/ran"); done`)
	f.restore(f.save(rescue.Options{}), f.checkout)
	if _, err := os.Stat(os.Getenv("HOME") + "/ran"); err == nil {
		t.Fatal("a nested repository's program ran")
	}
}
