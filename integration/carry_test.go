package integration

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"fr/integration/testrepo"
)

// gitStep is a random piece of git work. In its script, $1 is the step's number, $2 is a file, and $other is some branch.
type gitStep struct {
	script string
	// insideOnly is for work whose result differs by design if the host does it: a branch that the host made is not the container's.
	insideOnly bool
}

const (
	stage    = `echo $1 >$2; git add $2`
	commitIt = stage + `; git commit -qm $1`
	// prune waits for the end of a rebase with an autostash, which the plain worktree, the measure of the test, would lose.
	prune = `[ -e "$(git rev-parse --git-path rebase-merge/autostash)" ] || git gc -q --prune=now`
	// pickOther sets $other.
	pickOther = `other=$(git for-each-ref --format='%(refname:short)' refs/heads/w 'refs/heads/s*' | awk -v n=$1 '{ b[NR] = $0 } ` +
		`END { print b[n % NR + 1] }'); `
	// showState prints all that the two sides must agree on.
	showState = `git symbolic-ref -q HEAD; git rev-parse HEAD; git for-each-ref refs/heads/w 'refs/heads/s*' refs/tags; git ls-files -s
		git diff-files --name-only --diff-filter=U; git --no-optional-locks status --porcelain --branch
		for name in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD; do git rev-parse -q --verify $name; done
		cat "$(git rev-parse --git-path rebase-merge)"/git-rebase-todo 2>/dev/null | grep '^pick' | cut -d' ' -f2; cat f? 2>/dev/null; true`
)

var (
	// branchSteps stay on the workspace's branch.
	branchSteps = []gitStep{
		{script: commitIt}, {script: commitIt}, {script: commitIt}, {script: stage}, {script: `echo $1 >$2`},
		{script: stage + `; git commit -q --amend -m $1`}, {script: `git reset -q --hard HEAD~`}, {script: `git reset -q --soft HEAD~`},
		{script: commitIt + `; git reset -q --hard HEAD~`}, {script: `git status`}, {script: prune},
		{script: `git pack-refs --all`},
	}
	allSteps = append(slices.Clone(branchSteps), []gitStep{
		{script: `git switch -qc s$1 HEAD~; ` + commitIt, insideOnly: true}, {script: `git tag -am $1 t$1`, insideOnly: true},
		{script: `[ $other = w ] || git branch -m $other s$1`, insideOnly: true}, {script: `[ $other = w ] || git branch -D $other`},
		{script: `git switch -q $other`}, {script: `git switch -q w`}, {script: `git switch -q --detach`},
		{script: `git rebase $other`}, {script: `git merge --no-edit $other`}, {script: `git cherry-pick $other`},
		{script: `git revert --no-edit HEAD~`}, {script: `echo $1 >$2; git rebase --autostash $other`, insideOnly: true},
		{script: `echo $1 >$2; git add -N $2`}, {script: `git update-index --split-index`}, {script: `git update-index --index-version 4`},
		{script: `git add -A; for how in rebase merge cherry-pick revert; do git $how --continue; done`},
		{script: `git add -A; for how in rebase merge cherry-pick revert; do git $how --continue; done`},
		{script: `for how in rebase merge cherry-pick revert; do git $how --abort; done`},
		{script: `git stash -q`, insideOnly: true}, {script: `git stash pop -q`, insideOnly: true},
	}...)
)

// carryBed is a workspace with a real container, and a twin of it that is a plain worktree of another repository.
type carryBed struct {
	t                      *testing.T
	random                 *rand.Rand
	env                    []string
	app, tree, twin, boxed string
	log                    []string
	started                time.Time
}

func newCarryBed(t *testing.T, seed int, initFlags string) *carryBed {
	engine := provided(t, "FR_TEST_DOCKER_HOST")
	root := t.TempDir()
	b := &carryBed{t: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), app: root + "/app", twin: root + "/twin", started: time.Now()}
	b.env = []string{
		"HOME=" + root + "/home", "TMPDIR=" + root, "PATH=" + binDir + ":" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"FR_NO_AUTO_GC=1", "DOCKER_HOST=" + engine,
	}
	me, err := user.Current()
	testrepo.Must(t, err)
	testrepo.Must(t, quietDevcontainer(root, me.Username))
	testrepo.Must(t, write(root+"/home/.gitconfig", gitConfig))
	testrepo.Must(t, write(b.app+"/.devcontainer.json", `{"image": "`+baseImage+`"}`))
	b.must(b.app, `git init -q `+initFlags+`; git add .; git commit -qm first; git commit -qm second --allow-empty
		cp -R . ../twin-base; git -C ../twin-base worktree add -q -b w ../twin; fr isolation up --branch w`)
	b.tree = filepath.Join(root, "home/.cache/fr/worktrees/app/w")
	b.boxed = strings.TrimSpace(b.must(b.app, `docker ps -q --filter "label=fr.home=$HOME/.cache/fr"`))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d:\n%s", seed, strings.Join(b.log, "\n"))
		}
		_ = b.command(b.app, "docker", "rm", "-f", b.boxed).Run() // a test that passes has removed it
	})
	return b
}

func (b *carryBed) command(dir, program string, args ...string) *exec.Cmd {
	if program == "fr" {
		program = filepath.Join(binDir, "fr")
	}
	command := exec.Command(program, args...)
	command.Dir, command.Env = dir, b.env
	return command
}

func (b *carryBed) must(dir, script string) string {
	b.t.Helper()
	out, err := b.command(dir, "sh", "-ec", script).CombinedOutput()
	if err != nil {
		b.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// place is where a script runs.
type place string

const (
	onHost place = "host"
	inTwin place = "twin"
	// throughFr is in the container by `fr isolation exec`, and behindFr there without fr, like a background process.
	throughFr place = "exec"
	behindFr  place = "background"
)

// run returns a script's stdout. Its git commands may fail, as they do in the twin. The step's number fixes the dates, and so the commits.
func (b *carryBed) run(where place, number int, file, script string) string {
	date := fmt.Sprintf("'@%d +0000'", b.started.Unix()-3600+int64(number))
	args := []string{"sh", "-c", "export GIT_EDITOR=true GIT_AUTHOR_DATE=" + date + " GIT_COMMITTER_DATE=" + date + "; " + pickOther +
		"{ " + script + "\n} 2>/dev/null; true", "sh", fmt.Sprint(number), file}
	command := map[place]*exec.Cmd{
		onHost: b.command(b.tree, args[0], args[1:]...), inTwin: b.command(b.twin, args[0], args[1:]...),
		throughFr: b.command(b.tree, "fr", append([]string{"isolation", "exec", "--"}, args...)...),
		behindFr:  b.command(b.tree, "docker", append([]string{"exec", "-w", "/workspaces/w", b.boxed}, args...)...),
	}[where]
	var stderr strings.Builder
	command.Stderr = &stderr
	out, err := command.Output()
	if stderr.Len() > 0 {
		b.log = append(b.log, stderr.String())
	}
	if err != nil || strings.Contains(stderr.String(), "not carried") || strings.Contains(stderr.String(), "damaged") {
		b.t.Fatalf("%s: %s: %v", where, script, err)
	}
	return string(out)
}

// killSync starts a command that syncs, and kills it after a random part of the time that a sync takes.
func (b *carryBed) killSync() {
	command, after := b.command(b.tree, "fr", "isolation", "status"), time.Duration(3000+b.random.IntN(60_000))*time.Microsecond
	testrepo.Must(b.t, command.Start())
	timer := time.AfterFunc(after, func() { _ = command.Process.Kill() })
	_ = command.Wait() // it may finish first
	timer.Stop()
	b.log = append(b.log, fmt.Sprint("kill after ", after))
	b.must(b.app, "git fsck --no-dangling")
}

// work runs a random step on a random side.
func (b *carryBed) work(number int, steps []gitStep, suffix string) (file, script, out string) {
	step := steps[b.random.IntN(len(steps))]
	places := []place{throughFr, behindFr, behindFr, onHost, onHost}
	if step.insideOnly {
		places = places[:3]
	}
	where, file := places[b.random.IntN(len(places))], fmt.Sprint("f", b.random.IntN(4))
	b.log = append(b.log, fmt.Sprintf("%d %s %s: %s", number, where, file, step.script))
	return file, step.script, b.run(where, number, file, step.script+suffix)
}

// checkKept fails unless the host still has each commit, in a ref or a reflog, after it has pruned all others.
func (b *carryBed) checkKept(commits []string) {
	kept := b.must(b.app, "git gc -q --prune=now; git fsck --no-dangling; git rev-list --all --reflog")
	lost := slices.DeleteFunc(slices.Clone(commits), func(id string) bool { return strings.Contains(kept, id) })
	if len(lost) > 0 || len(commits) < 3 {
		b.t.Errorf("of %d commits, the host lacks %v", len(commits), lost)
	}
	if left := b.must(b.app, "fr isolation down --branch w --force 2>/dev/null >&2; git for-each-ref refs/fr"); left != "" {
		b.t.Errorf("down left these refs:\n%s", left)
	}
}

// TestCarryMatchesAPlainWorktree gives the two sides turns. FR_CARRY_SEED repeats a run's commands, though not the moments of its kills.
func TestCarryMatchesAPlainWorktree(t *testing.T) {
	t.Parallel()
	b := newCarryBed(t, fromEnv(t, "FR_CARRY_SEED", 1), "")
	for number := range fromEnv(t, "FR_CARRY_STEPS", 90) {
		file, script, _ := b.work(number, allSteps, "")
		b.run(inTwin, number, file, script)
		for b.random.IntN(2) == 0 {
			b.killSync()
		}
		want := b.run(inTwin, 0, "", showState)
		for _, where := range []place{throughFr, onHost} {
			if got := b.run(where, 0, "", showState); got != want {
				t.Fatalf("%s shows\n%s\nbut a plain worktree shows\n%s", where, got, want)
			}
		}
	}
	if got, want := b.run(throughFr, 0, "", "git stash list"), b.run(inTwin, 0, "", "git stash list"); got != want {
		t.Errorf("the stash is\n%s\nbut that of a plain worktree is\n%s", got, want)
	}
	if extra := b.must(b.app, "git branch --list '*-container-*'"); extra != "" {
		t.Errorf("the sides took turns, yet fr found that both had moved:\n%s", extra)
	}
	const listAll = "git rev-list --branches --tags HEAD $(git log -g --format=%H w) $(git stash list --format=%H)"
	b.checkKept(strings.Fields(b.must(b.twin, listAll)))
}

// TestCarryLosesNoCommitInARace lets both sides work without waiting for a sync.
func TestCarryLosesNoCommitInARace(t *testing.T) {
	t.Parallel()
	b := newCarryBed(t, fromEnv(t, "FR_CARRY_SEED", 1), "--object-format=sha256")
	var commits []string
	for number := range fromEnv(t, "FR_CARRY_STEPS", 90) {
		_, _, out := b.work(number, branchSteps, " >/dev/null; git log -g -3 --format=%H w")
		b.log = append(b.log, "  reflog: "+regexp.MustCompile(`(\w{7})\w*\s*`).ReplaceAllString(out, "$1 "))
		commits = append(commits, slices.DeleteFunc(strings.Fields(out), func(word string) bool { return len(word) != 64 })...)
		if b.random.IntN(3) == 0 {
			b.killSync()
		}
	}
	if inside, host := b.run(throughFr, 0, "", showState), b.run(onHost, 0, "", showState); inside != host {
		t.Errorf("the container shows\n%s\nbut the host shows\n%s", inside, host)
	}
	b.checkKept(commits)
}
