package gitdir

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree"
	"fr/integration/testrepo"
	"fr/state"
)

// fixture is a worktree on the branch w with a private git folder. Git runs in that folder without a container, through variables.
type fixture struct {
	Folder
	t          *testing.T
	base, tree testrepo.Dir
	log        *bytes.Buffer
}

func newFixture(t *testing.T) fixture { return newFixtureIn(t, testrepo.Home(t), testrepo.New(t)) }

func newFixtureIn(t *testing.T, home state.Home, base testrepo.Dir) fixture {
	log := &bytes.Buffer{}
	tree, _, _ := base.Workspace(t, "w")
	folder := Folder{Worktree: worktree.Worktree{Home: home, Repo: base.Repo(t), Dir: string(tree)}, Branch: "w", Log: ui.New(log, false)}
	testrepo.Must(t, folder.Prepare(t.Context(), Access{Root: string(tree)}))
	return fixture{folder, t, base, tree, log}
}

// inside runs a script with $common as the private folder, and $GIT_DIR as the worktree's part of it.
func (f fixture) inside(script string) string {
	f.t.Helper()
	return f.tree.Sh(f.t, `common=$1; export GIT_DIR=$1/worktrees/work GIT_WORK_TREE=$PWD GIT_ALTERNATE_OBJECT_DIRECTORIES=$2
		exec 2>/dev/null; `+script, f.Dir(), f.realPath("objects"))
}

// sync returns what it has to say, and checks the repository.
func (f fixture) sync() (string, error) {
	f.t.Helper()
	err := f.Sync(f.t.Context())
	f.log.Reset()
	f.Report()
	f.base.Sh(f.t, "git fsck --no-dangling")
	return f.log.String(), err
}

func (f fixture) mustSync(says string) {
	f.t.Helper()
	if said, err := f.sync(); err != nil || !strings.Contains(said, says) || (says == "" && said != "") {
		f.t.Fatalf("the sync said %q and returned %v; want %q", said, err, says)
	}
}

const snapshot = `git for-each-ref refs/heads refs/tags; git rev-parse HEAD; git ls-files -s`

func TestNamesThatTheDiskWouldConfuseStayInside(t *testing.T) {
	for disk, c := range map[string]struct{ says, refs string }{
		"ignores case": {"stay in the container: heads/Feature/new", "feature/fine feature/old main w rel/1"},
		"ordinary":     {"", "Feature/new feature/fine feature/old main w REL/2 rel/1"},
	} {
		t.Run(disk, func(t *testing.T) {
			home, base := testrepo.Home(t), testrepo.Dir(t.TempDir())
			if c.says != "" {
				t.Cleanup(testrepo.IgnoreCase(t, string(base)))
			}
			base.Sh(t, "git init -q -b main; git commit -qm first --allow-empty; git branch feature/old; git tag rel/1")
			f := newFixtureIn(t, home, base)
			f.inside("git branch Feature/new; git tag REL/2; git branch feature/fine")
			f.mustSync(c.says)
			base.Expect(t, "git for-each-ref --format='%(refname:short)' refs/heads refs/tags | xargs", c.refs)
		})
	}
}

func TestObjectsThatGitRefusesStayInside(t *testing.T) {
	const commit = `git update-ref HEAD $(git commit-tree -p HEAD -m x $tree)`
	for name, script := range map[string]string{
		"a tree with .git": `tree=$(printf '040000 tree %s\t.git\n' $(git rev-parse HEAD^{tree}) | git mktree); ` + commit,
		"a missing blob":   `tree=$(printf '100644 blob %040d\tb\n' 1 | git mktree --missing); ` + commit,
		"a forged blob": `one=$(echo real | git hash-object -w --stdin) two=$(echo fake | git hash-object -w --stdin)
			file() { echo "$common/objects/$(echo $1 | sed 's|..|&/|')"; }
			tree=$(printf '100644 blob %s\tb\n' $one | git mktree); ` + commit + `; cp -f $(file $two) $(file $one)`,
		"a tree as the branch":   `git rev-parse HEAD^{tree} >../id; mv ../id $common/refs/heads/w`,
		"a missing blob, staged": `git update-index --add --info-only --cacheinfo 100644,$(printf %040d 1),b`,
		"an object behind a link": `mkdir ../other; id=$(echo secret | GIT_OBJECT_DIRECTORY=../other git hash-object -w --stdin)
			name=$(echo $id | sed 's|..|&/|'); mkdir -p $common/objects/${name%/*}; ln -s "$PWD/../other/$name" $common/objects/$name
			git update-index --add --cacheinfo 100644,$id,b`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			before := f.tree.Sh(t, snapshot)
			f.inside(`git branch sound $(git commit-tree -p HEAD -m sound HEAD^{tree}); ` + script)
			if _, err := f.sync(); !refusal.Is(err, refusal.NotCarried) {
				t.Fatalf("the sync returned %v", err)
			}
			f.base.Expect(t, "git log -1 --format=%s sound", "sound")
			f.tree.Expect(t, "("+snapshot+") | grep -v sound", before)

			if _, err := f.Collect(t.Context(), false); !refusal.Is(err, refusal.NotCarried) {
				t.Errorf("Collect returned %v", err)
			}
			_, err := f.Collect(t.Context(), true)
			testrepo.Must(t, err)
			f.base.Expect(t, `git fetch -q ~/.cache/fr/damaged-git/* sound; git log -1 --format=%s FETCH_HEAD`, "sound")
		})
	}
}

func TestDamageIsRepairedAndDeletesNothing(t *testing.T) {
	for name, script := range map[string]string{
		"all":            `rm -rf $common/*`,
		"the folder":     `rm -rf $common`,
		"the refs":       `rm -rf $common/refs $common/logs`,
		"packed-refs":    `: >$common/packed-refs`,
		"the objects":    `rm -rf $common/objects`,
		"the config":     `echo '[' >>$common/config`,
		"the index":      `echo junk >$GIT_DIR/index`,
		"a pipe as HEAD": `rm $GIT_DIR/HEAD; mkfifo $GIT_DIR/HEAD`,
		"refs, a link":   `rm -rf $common/refs; ln -s "$PWD" $common/refs`,
		"a lost commit":  `git commit -q --allow-empty -m lost; rm -rf $common/objects/??`,
		"an index with a path outside": `mkdir xx; echo >xx/b; git add xx; rm -r xx; LC_ALL=C sed 's|xx/b|../b|' $GIT_DIR/index >../i
			mv ../i $GIT_DIR/index`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.inside(`git commit -q --allow-empty -m made; git branch side; git tag v1
				echo stashed >a; git stash -q; echo b >b; git add b`)
			f.mustSync("")
			before, files := f.tree.Sh(t, snapshot), f.tree.Sh(t, "ls -A")
			f.inside(script)
			f.mustSync("made it anew")
			f.tree.Expect(t, snapshot, before)
			f.tree.Expect(t, "ls -A", files)
			if got := f.inside(snapshot + "; git show stash:a"); got != before+"\nstashed" {
				t.Errorf("the container has\n%s\nand the host\n%s", got, before)
			}
			f.inside(`git commit -qm after`)
			f.mustSync("")
			f.base.Expect(t, "git log -1 --format=%s w", "after")
		})
	}
}

func TestDamageLeavesTheHostOnABranchThatItHasMoved(t *testing.T) {
	f := newFixture(t)
	f.tree.Sh(t, "echo host >b; git add b; git commit -qm host")
	f.inside(`echo '[' >>$common/config`)
	f.mustSync("was damaged")
	f.tree.Expect(t, "git status --short --branch; git log -1 --format=%s", "## w\nhost")
}

// The folder stands for the host's copy of a pod's, after a kill between the copying and the sync.
func TestTheCopyOfALostVolumeIsKept(t *testing.T) {
	f := newFixture(t)
	only := f.inside("git commit -q --allow-empty -m only; git rev-parse HEAD")
	f.tree.Sh(t, "git commit -q --allow-empty -m host")
	testrepo.Must(t, f.Discredit(t.Context(), "its volume is gone"))
	f.base.Sh(t, `rm -rf "$1"/*`, f.Dir())
	f.mustSync("is kept in")
	f.base.Sh(t, `git fetch -q "$1"/damaged-git/* w:kept`, f.Worktree.Home.Cache)
	f.tree.Expect(t, "git status --short --branch; git log -1 --format=%s; git rev-parse kept", "## w\nhost\n"+only)
}

func TestRefFilesRemovedByHandMoveNoBranch(t *testing.T) {
	f := newFixture(t)
	f.inside(`git branch side; git pack-refs --all; git commit -q --allow-empty -m new; git branch loose`)
	f.mustSync("")
	before := f.tree.Sh(t, snapshot)
	f.inside(`rm -rf $common/refs/heads/*`)
	f.mustSync("restored it from the host")
	f.tree.Expect(t, snapshot, before)
	if got := f.inside(snapshot); got != before {
		t.Errorf("the container has\n%s", got)
	}
}

func TestBothSidesStage(t *testing.T) {
	f := newFixture(t)
	f.inside(`echo inside >a; echo b >b; git add a b`)
	f.tree.Sh(t, `echo host >a; echo c >c; git add a c`)
	f.mustSync("staged a; the index has the host's version")
	const staged = `git show :a :b :c; git show $(git for-each-ref --format='%(refname)' 'refs/heads/w-container-*'):a`
	f.tree.Expect(t, staged, "host\nb\nc\ninside")
	if got := f.inside(staged); got != "host\nb\nc\ninside" {
		t.Errorf("the container has %q", got)
	}
}

func TestAnEditInTheSecondOfTheIndexIsStillSeen(t *testing.T) {
	f := newFixture(t)
	f.tree.Sh(t, `git config core.trustctime false`)
	f.inside(`echo one >b; touch -t 202001010000 b; git add b; echo two >b; touch -t 202001010000 b $GIT_DIR/index`)
	f.mustSync("")
	f.tree.Expect(t, `git --no-optional-locks status --porcelain`, "AM b")
}

func TestTheHostNeverFinishesARebaseOfAnotherBranch(t *testing.T) {
	f := newFixture(t)
	f.base.Sh(t, `git branch other $(git commit-tree -p HEAD -m other HEAD^{tree})`)
	f.mustSync("")
	before := f.base.Sh(t, `git rev-parse other`)
	f.inside(`git commit -q --allow-empty -m base; GIT_SEQUENCE_EDITOR='echo break >>' git rebase -q -i w other`)
	f.mustSync("")
	f.tree.Expect(t, `git rebase --continue >/dev/null 2>&1; git log -2 --format=%s; git rev-parse other`, "other\nbase\n"+before)
}

func TestAMadeBranchIsGivenUpOnceAnotherCheckoutHasIt(t *testing.T) {
	f := newFixture(t)
	f.inside(`git branch side`)
	f.mustSync("")
	f.base.Sh(t, `git switch -q side`)
	f.inside(`git update-ref refs/heads/side $(git commit-tree -p HEAD -m moved HEAD^{tree})`)
	f.mustSync("changes to side stay in the container")
	f.base.Sh(t, `git switch -q main`)
	f.mustSync("")
	f.base.Expect(t, `git rev-parse side`, f.base.Sh(t, `git rev-parse main`))
}

func TestABranchWaitsForItsIndex(t *testing.T) {
	f := newFixture(t)
	before := f.tree.Sh(t, snapshot)
	f.inside(`echo b >b; git add b; git commit -qm b`)
	f.base.Write(t, ".git/worktrees/work/index.lock", "")
	if _, err := f.sync(); !refusal.Is(err, refusal.NotCarried) {
		t.Errorf("with git's lock, the sync returned %v", err)
	}
	f.tree.Expect(t, snapshot, before)
	f.base.Sh(t, `ln -sf `+lockTarget+` .git/worktrees/work/index.lock`) // as a killed fr leaves them
	f.inside(`ln -s ` + lockTarget + ` $common/refs/heads/w.lock`)
	f.mustSync("")
	f.tree.Expect(t, `git log -1 --format=%s; git status --porcelain`, "b")
	f.inside(`git commit -q --allow-empty -m unlocked`)
}

func TestAResetIsCarriedAfterItsReflogIsPurged(t *testing.T) {
	f := newFixture(t)
	before := f.tree.Sh(t, snapshot)
	f.inside(`git pack-refs --all; git commit -q --allow-empty -m secret`)
	f.mustSync("")
	f.inside(`git reset -q --hard HEAD~; git reflog expire --expire=now --all; git pack-refs --all`)
	f.mustSync("")
	f.tree.Expect(t, snapshot, before)
}

func TestTheHostReturnsToABranchThatStaysInside(t *testing.T) {
	f := newFixture(t)
	f.tree.Sh(t, `git switch -qc mine`)
	f.mustSync("")
	f.inside(`git commit -q --allow-empty -m inside`)
	f.mustSync("changes to mine stay")
	f.tree.Expect(t, `git branch --show-current; git log -1 --format=%s; git switch -q mine; git commit -q --allow-empty -m host`, "inside")
	f.mustSync("both the host and the container have their own mine")
	const show = `git branch --show-current; git log -1 --format=%s; git log -1 --format=%s --branches='w-container-*'`
	f.tree.Expect(t, show, "mine\nhost\ninside")
	if got := f.inside(show); got != "mine\nhost\ninside" {
		t.Errorf("the container has %q", got)
	}
}

func TestAHalfCopiedRebaseIsCopiedAgain(t *testing.T) {
	f := newFixture(t)
	f.inside(`git commit -q --allow-empty -m one; GIT_SEQUENCE_EDITOR='echo break >>' git rebase -q -i HEAD~`)
	// This is what a kill leaves after the first file.
	f.base.Write(t, ".git/worktrees/work/rebase-merge/interactive", "")
	testrepo.Must(t, (&run{Folder: f.Folder}).journal(step{To: onHost, Name: "rebase-merge", Value: "whole", Source: "whole"}))
	f.mustSync("")
	f.tree.Expect(t, `git rebase --continue >/dev/null 2>&1; git branch --show-current`, "w")
}

func TestPinsOutliveTheRuntimeFolder(t *testing.T) {
	f := newFixture(t)
	stash := f.inside(`echo stashed >a; git stash -q; git rev-parse stash`)
	f.mustSync("")
	testrepo.Must(t, os.RemoveAll(string(f.Worktree.Runtime())))
	work, err := f.Collect(t.Context(), false)
	if err != nil || len(work.Named) != 1 || string(work.Named[0].ID) != stash {
		t.Errorf("without the folder, Collect found %v, %v", work, err)
	}
	testrepo.Must(t, f.Prepare(t.Context(), Access{Root: string(f.tree)}))
	f.base.Expect(t, `git gc -q --prune=now; git show `+stash+`:a`, "stashed")
	testrepo.Must(t, f.Release(t.Context()))
	f.base.Expect(t, `git for-each-ref refs/fr`, "")
}

func TestOddFilesChangeNothingOnTheHost(t *testing.T) {
	f := newFixture(t)
	f.base.Sh(t, `git branch other`)
	f.mustSync("")
	const all = `git for-each-ref; git switch -q other; git switch -q main`
	before := f.base.Sh(t, all)
	f.inside(`mkdir -p $GIT_DIR/refs; git rev-parse HEAD >../id; cp ../id $GIT_DIR/refs/bisect; : >$common/refs/heads/empty
		echo other >$GIT_DIR/BISECT_START; : >$GIT_DIR/BISECT_LOG; git config include.path ../.gitconfig`)
	f.mustSync("")
	f.base.Expect(t, all, before)

	f.inside(`dd if=/dev/null of=$GIT_DIR/MERGE_MSG bs=1048576 seek=300`)
	if _, err := f.sync(); !refusal.Is(err, refusal.NotCarried) {
		t.Errorf("with a huge file, the sync returned %v", err)
	}
}

func TestReflogsInsideHaveTheHostsMoves(t *testing.T) {
	f := newFixture(t)
	f.tree.Sh(t, `git commit -q --allow-empty -m host`)
	f.mustSync("")
	if got := f.inside(`git commit -q --allow-empty -m inside; git log -g -2 --format=%s HEAD`); got != "inside\nhost" {
		t.Errorf("HEAD's reflog has %q", got)
	}
	f.mustSync("")
	f.base.Expect(t, `git log -g -2 --format=%gs w`, "commit: inside\ncommit: host")
}

func TestADetachedCommitSurvivesTheHostsGC(t *testing.T) {
	f := newFixture(t)
	left := f.inside(`git switch -q --detach; git commit -q --allow-empty -m left; git rev-parse HEAD; git switch -q w`)
	f.mustSync("")
	f.base.Expect(t, `git reflog expire --expire=now --all; git gc -q --prune=now; git log -1 --format=%s `+left, "left")
}

func TestALostLedgerKeepsBothSides(t *testing.T) {
	f := newFixture(t)
	f.inside(`git commit -q --allow-empty -m inside`)
	testrepo.Must(t, errors.Join(os.WriteFile(f.file(ledgerName), nil, 0o600), os.Remove(f.file(refsName)), os.Remove(f.file(listingName))))
	f.mustSync("is on the branch w-container-")
	f.base.Expect(t, `git log -1 --format=%s --branches='w-container-*'`, "inside")
}

func TestARenameMayReuseTheOldName(t *testing.T) {
	f := newFixture(t)
	f.inside(`git switch -qc fix`)
	f.mustSync("")
	f.inside(`git branch -m fix/x`)
	f.mustSync("")
	f.tree.Expect(t, `git branch --show-current`, "fix/x")
}

func TestAStoppedRebaseLeavesNothingToRescue(t *testing.T) {
	f := newFixture(t)
	f.tree.Sh(t, `git switch -qc before; git switch -q w`)
	f.mustSync("")
	f.inside(`echo b >b; git add b; git commit -qm b; GIT_SEQUENCE_EDITOR='echo break >>' git rebase -q -i HEAD~`)
	f.mustSync("")
	f.inside(`git commit -q --amend -m amended; git rebase --continue`)
	f.mustSync("")
	if work, err := f.Collect(t.Context(), false); err != nil || len(work.Named)+len(work.Incidental) > 0 {
		t.Errorf("Collect found %v, %v", work, err)
	}
	f.tree.Expect(t, `git switch -q -; git branch --show-current`, "before")
}
