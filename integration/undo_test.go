package integration

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"fr/integration/testrepo"
)

// undoSteps are random work. In each, $1 is the step's number, and $2 is a path, which may be missing, a file, a link or a folder.
var undoSteps = []string{
	`put "$2" $1`, `put "$2" $1`, `put "$2" $1; git add "$2"`, `put "$2" $1; git add "$2"; echo more >>"$2"`,
	`put "$2" $1; git add -N "$2"`,
	`put "$2" $1; git add -N "$2"; rm "$2"`, `put "$2" ""; : >"$2"; git add "$2"`, `put "$2" $1; printf 'a\r\nb\0\377' >>"$2"`,
	`rm -rf "$2"`, `git rm -rqf "$2"`, `git rm -rqf --cached "$2"`, `git mv "$2" moved$1`, `put "$2" $1; rm "$2"; ln -s ../target$1 "$2"`,
	`[ -f "$2" ] && [ ! -L "$2" ] && chmod 755 "$2"`, `[ -f "$2" ] && [ ! -L "$2" ] && chmod 600 "$2"`, `put "$2/inner" $1`,
	`git update-index --assume-unchanged "$2"`, `git update-index --skip-worktree "$2"; put "$2" $1`,
	`git ls-files -z | git update-index -z --no-assume-unchanged --stdin; git ls-files -z | git update-index -z --no-skip-worktree --stdin`,
	`put "$2" $1; git add -A; git commit -qm $1`, `put f0 $1; git add -A; git commit -qm $1`, `git commit -qa --amend -m $1`,
	`git reset -q --hard HEAD~`, `git reset -q --soft HEAD~`, `git clean -qfd`, `git stash -qu`,
	`git switch -q --detach`, `git switch -q w`,
	conflict + `git merge theirs`, conflict + `git rebase theirs`,
	conflict + `git rebase --apply theirs`, conflict + `git cherry-pick theirs`,
	`git revert --no-edit HEAD~ HEAD`, `git add -A; for how in rebase merge cherry-pick revert; do git $how --continue; done`,
	`for how in rebase merge cherry-pick revert; do git $how --abort; done`,
	`git update-index --split-index`, `git update-index --index-version 4`, `git pack-refs --all`,
}

const (
	conflict = `put f0 $1; git add -A; git commit -qm $1; `
	// put writes a file, whatever is in its way.
	put = `put() { p=$1; while [ "$p" != . ]; do [ -d "$p" ] && [ ! -L "$p" ] || rm -f "$p"; p=$(dirname "$p"); done
		rm -rf "$1"; mkdir -p "$(dirname "$1")"; echo $2 >"$1"; }; `
	// showGit prints HEAD, the branch, the index with its flags, and the state of an operation. It fails if an object is missing.
	showGit = `git symbolic-ref -q HEAD; git rev-parse HEAD w; git ls-files -sv; git diff-index --cached --ita-invisible-in-index HEAD
		git ls-files -s | cut -d' ' -f2 | git cat-file --batch-check; git rev-list --objects HEAD w | wc -l
		for name in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD; do git rev-parse -q --verify $name; done
		cd "$(git rev-parse --git-dir)"; grep -r '' rebase-merge rebase-apply sequencer MERGE_MSG | sort`
	// allAtOnce has each thing that a state can hold, so that no seed misses one. tidyAll then leaves none of them.
	allAtOnce = conflict + `git rebase theirs; for name in intended gone assumed skipped staged; do put $name 1; done; chmod 750 intended
		git add -N intended gone; rm gone; git add assumed skipped staged; put staged 2; chmod 600 staged; ln -s staged link
		git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped`
	tidyAll = `git rebase --quit; git read-tree --empty; git switch -qf w; git clean -qfd`
	// pruneAll leaves the repository only what its refs and indexes need.
	pruneAll = `git reflog expire --expire=now --all; git gc -q --prune=now`
)

var undoPaths = []string{"f0", "f1", "f2", "d/f0", "d/e/f1", "d", "crlf.txt", "a space", "caf\xe9"}

// TestUndoGivesBackTheSameState goes back and forth between random states. FR_UNDO_SEED picks the steps.
func TestUndoGivesBackTheSameState(t *testing.T) {
	t.Parallel()
	seed, rounds := fromEnv(t, "FR_UNDO_SEED", 1), fromEnv(t, "FR_UNDO_ROUNDS", 21)
	t.Run("host", func(t *testing.T) {
		t.Parallel()
		checkUndo(newHostBed(t, seed), rounds, onHost)
	})
	t.Run("container", func(t *testing.T) {
		t.Parallel()
		checkUndo(newCarryBed(t, seed+1000, "--object-format=sha256"), rounds/3, throughFr)
	})
}

func newHostBed(t *testing.T, seed int) *carryBed {
	root := t.TempDir()
	b := &carryBed{t: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), app: root + "/app", tree: root + "/home/.cache/fr/worktrees/app/w"}
	b.env = []string{
		"HOME=" + root + "/home", "TMPDIR=" + root, "PATH=" + binDir + ":" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"FR_NO_AUTO_GC=1", "FR_ISOLATION_TARGET=worktree",
	}
	testrepo.Must(t, write(root+"/home/.gitconfig", gitConfig))
	b.must(root, `git init -q app; cd app; git commit -qm first --allow-empty; fr up w`)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d:\n%s", seed, strings.Join(b.log, "\n"))
		}
	})
	return b
}

func checkUndo(b *carryBed, rounds int, where place) {
	b.started = b.started.AddDate(2000-b.started.Year(), 0, 0)
	b.must(b.tree, `echo '*.txt text eol=crlf' >.gitattributes; echo base >f0; git add .; git commit -qm base
		git switch -qc theirs; echo theirs >f0; git commit -qam theirs; git switch -q w`)
	state := func() string {
		git := b.run(where, 0, "", showGit)
		return fmt.Sprintf("%s\n%q", git, testrepo.Dir(b.tree).Contents(b.t))
	}
	fr := func(command string) string {
		b.log = append(b.log, "fr "+command)
		return strings.TrimSpace(b.must(b.tree, "fr "+command+" 2>$TMPDIR/stderr || { cat $TMPDIR/stderr; exit 1; }"))
	}
	expect := func(want string) {
		if got := state(); got != want {
			b.t.Fatalf("the state is\n%s\nbut was\n%s", got, want)
		}
	}
	number := 0
	work := func() {
		for range 1 + b.random.IntN(5) {
			number++
			step, path := undoSteps[b.random.IntN(len(undoSteps))], undoPaths[b.random.IntN(len(undoPaths))]
			b.log = append(b.log, fmt.Sprintf("%d %q: %s", number, path, step))
			b.run(where, number, path, put+step)
		}
	}
	base := b.must(b.app, "cksum .git/index .git/HEAD; git rev-parse HEAD theirs; ls -A")
	b.run(where, 0, "", put+allAtOnce)
	states, ids := []string{state()}, []string{fr("checkpoint --jq .id")}
	b.run(where, 0, "", tidyAll)
	b.must(b.app, pruneAll)
	fr("undo")
	expect(states[0])
	for range rounds {
		work()
		states, ids = append(states, state()), append(ids, fr("checkpoint --jq .id"))
		work()
		before, chosen, argument := state(), len(ids)-1, ""
		if b.random.IntN(2) == 0 {
			chosen = b.random.IntN(len(ids))
			argument = ids[chosen]
		}
		if b.random.IntN(3) == 0 {
			b.must(b.app, pruneAll)
		}
		saved := fr("undo --jq .saved " + argument)
		expect(states[chosen])
		if saved != "0" && b.random.IntN(2) == 0 {
			fr("undo")
			expect(before)
		}
	}
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(states)))); distinct < rounds/2 {
		b.t.Errorf("%d rounds gave only %d different states", rounds, distinct)
	}
	if now := b.must(b.app, "cksum .git/index .git/HEAD; git rev-parse HEAD theirs; ls -A"); now != base {
		b.t.Errorf("the base checkout changed from\n%s\nto\n%s", base, now)
	}
	if left := b.must(b.app, "fr down w --force >/dev/null 2>&1; git for-each-ref refs/fr"); left != "" {
		b.t.Errorf("down left these refs:\n%s", left)
	}
}
