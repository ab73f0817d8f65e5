package integration

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const soakWorkers = 4

// soakBranches are few, so that workers meet. The last two get a container, if there is an engine.
var soakBranches = []string{"a", "b", "c/d", "c__d", "e", "boxed", caged}

// caged is brought up only by an agent that runs inside, and so has a closed network.
const caged = "caged"

func (s *soak) isBoxed(branch string) bool {
	return (branch == "boxed" || branch == caged) && !slices.Contains(s.env, "BOXED=")
}

// soak is a repository on which workers run random commands at once.
type soak struct {
	t         *testing.T
	root, app string
	env       []string
	branches  []string
	// cluster is the one on which the branch "boxed" is, or "".
	cluster string
	// forcing keeps a forced down from a write that is under way, which it is allowed to cut short.
	forcing sync.RWMutex
	// undoing keeps other steps away while a workspace is in its past, where a down or a gc would rightly take it to have no work.
	undoing sync.RWMutex

	mu sync.Mutex
	// written is each piece of work that a command reported as done.
	written  []string
	outcomes map[string]int
	// endersBegun and endersDone count, for each branch, the commands that may end its jobs.
	endersBegun, endersDone map[string]int
}

// TestSoak checks the design's invariants. FR_SOAK_SEED repeats a run's commands, though not their timing.
func TestSoak(t *testing.T) {
	t.Parallel()
	newSoak(t).run(fromEnv(t, "FR_SOAK_OPERATIONS", 240))
}

func (s *soak) run(operations int) {
	t, seed := s.t, fromEnv(s.t, "FR_SOAK_SEED", 1)
	base := s.baseCheckout()
	var workers sync.WaitGroup
	for worker := range soakWorkers {
		workers.Go(func() {
			random := rand.New(rand.NewPCG(uint64(seed), uint64(worker)))
			for i := 0; i < operations/soakWorkers && !t.Failed(); i++ {
				s.step(random, fmt.Sprintf("work-%d-%d-", worker, i))
			}
		})
	}
	workers.Wait()
	t.Logf("seed %d, %d pieces of work, outcomes %v", seed, len(s.written), s.outcomes)

	s.sh(`fr down --all --force --yes; fr gc; git fsck --no-dangling`)
	if left := s.sh(`git for-each-ref refs/fr/checkpoints; find .git ~/.cache/fr -path '.git/worktrees/*' -o -path '.git/fr/isolation/*' \
		-o -path '*/.cache/fr/worktrees/*' -o -path '*/.cache/fr/sessions/*'
		[ -z "$BOXED" ] || docker ps -aq --filter "label=fr.home=$HOME/.cache/fr"`); left != "" {
		t.Errorf("left behind:\n%s", left)
	}
	if now := s.baseCheckout(); now != base {
		t.Errorf("the base checkout changed from\n%s\nto\n%s", base, now)
	}
	kept := s.sh(`git log --branches --name-only --format=; git -C ../app.git log main --name-only --format=
		find ~/.cache/fr/rescues -name 'work-*'`)
	lost := slices.DeleteFunc(slices.Clone(s.written), func(name string) bool { return strings.Contains(kept, name) })
	if len(lost) > 0 || len(s.written) == 0 {
		t.Errorf("of %d pieces of work, these are on no branch, not landed and in no rescue: %v", len(s.written), lost)
	}
}

func fromEnv(t *testing.T, name string, fallback int) int {
	if os.Getenv(name) == "" {
		return fallback
	}
	n, err := strconv.Atoi(os.Getenv(name))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}

func newSoak(t *testing.T) *soak {
	root := t.TempDir()
	s := &soak{
		t: t, root: root, app: filepath.Join(root, "app"), branches: soakBranches,
		outcomes: map[string]int{}, endersBegun: map[string]int{}, endersDone: map[string]int{},
	}
	engine := os.Getenv("FR_TEST_DOCKER_HOST")
	s.env = []string{
		"HOME=" + root + "/home", "TMPDIR=" + root, "PATH=" + binDir + ":" + root + "/bin:" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"FR_NO_AUTO_GC=1", "FR_ISOLATION_TARGET=worktree", "BOXED=" + engine, "DOCKER_HOST=" + cmp.Or(engine, noEngine),
		"ANTHROPIC_API_KEY=" + realKey, "ANTHROPIC_BASE_URL=http://127.0.0.1:1",
	}
	testbed, err := filepath.Abs("testbed")
	if err != nil {
		t.Fatal(err)
	}
	me, err := user.Current()
	if err == nil {
		err = errors.Join(quietDevcontainer(root, me.Username), write(root+"/home/.gitconfig", gitConfig+"[gc]\nauto = 0\n"),
			write(s.app+"/.gitignore", "*.log\n"), write(s.app+"/.devcontainer.json", `{"image": "`+baseImage+`",
				"mounts": ["source=`+testbed+`/claude-inside,target=/usr/local/bin/claude,type=bind,readonly"]}`))
	}
	if err != nil {
		t.Fatal(err)
	}
	s.sh(`git init -q; git add .; git commit -qm first; git clone -q --bare . ../app.git; git remote add origin ../app.git; git fetch -q
		echo staged >staged; git add staged; echo mine >mine
		mkdir ../bin; cp "` + testbed + `/opencode-stand-in" ../bin/opencode`)
	return s
}

func (s *soak) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = s.app, s.env
	return command
}

func (s *soak) sh(script string) string {
	out, err := s.command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (s *soak) baseCheckout() string {
	return s.sh(`cksum .git/index .git/HEAD .git/config * .gitignore; git rev-parse HEAD; git stash list; ls -A . .git/hooks`)
}

// landScript merges a branch on origin, and may lose a race with another worker.
const landScript = `tip=$(git rev-parse "refs/heads/$1"); git push -q origin "+$tip:refs/incoming/$2"
cd ../app.git; old=$(git rev-parse main)
git update-ref refs/heads/main "$(git commit-tree -p $old -p $tip -m land "$(git merge-tree --write-tree $old $tip)")" $old`

func (s *soak) step(random *rand.Rand, name string) {
	branch, session := s.branches[random.IntN(len(s.branches))], fmt.Sprint("s", random.IntN(3))
	var killAfter time.Duration
	delay := time.Duration(1+random.IntN(150)) * time.Millisecond
	if random.IntN(8) == 0 {
		killAfter = delay
	}
	on := func(verb string, more ...string) bool {
		if s.cluster != "" && s.isBoxed(branch) && (verb == "up" || strings.HasPrefix(verb, "run ")) {
			more = slices.Insert(more, 0, "--cluster", s.cluster)
		}
		return s.fr(killAfter, branch, verb, append([]string{"--branch", branch}, more...)...)
	}
	work := func(script string) {
		s.forcing.RLock()
		defer s.forcing.RUnlock()
		killAfter = 0
		if on("exec", "--", "sh", "-c", script, "sh", name) {
			s.wrote(name)
		}
	}
	roll := random.IntN(150)
	if roll >= 145 {
		s.undoAndRedo(branch, name, killAfter)
		return
	}
	s.undoing.RLock()
	defer s.undoing.RUnlock()
	switch {
	case branch == caged && s.isBoxed(branch) && roll < 26:
		s.forcing.RLock()
		defer s.forcing.RUnlock()
		if on("run claude", "--inside", "--", "echo >"+name) {
			s.wrote(name)
		}
	case branch == caged && s.isBoxed(branch) && roll >= 127 && roll < 135:
		on("network allow", session+".test")
	case roll >= 20 && roll < 24:
		s.fork(killAfter, branch, name)
	case roll < 24:
		on("up")
	case roll < 26:
		on("up", "--base", s.branches[random.IntN(len(s.branches))])
	case roll < 30:
		work(`echo >"$1"`)
	case roll < 38:
		work(`echo >"$1.log"`)
	case roll < 54:
		work(`echo >"$1" || exit 1; { git add -A && git commit -qm "$1"; } 2>/dev/null; true`) // another worker may hold the index
	case roll < 66:
		_ = s.command("sh", "-ec", landScript, "sh", branch, name).Run()
	case roll < 74:
		on("down")
	case roll < 78:
		on("down", "--delete-branch")
	case roll < 82:
		s.forcing.Lock()
		defer s.forcing.Unlock()
		on("down", "--force")
	case roll < 86:
		s.fr(killAfter, "", "gc")
	case roll < 89:
		s.fr(killAfter, "", "gc", "--delete-branches")
	case roll < 92:
		s.fr(0, "", "isolation status", "--format", "json")
	case roll < 97:
		s.fr(0, "", "ls", "--format", "json")
	case roll < 100:
		on("isolation attach", "--session", session)
	case roll < 105:
		s.fr(killAfter, "", "isolation detach", "--session", session)
	case roll < 117:
		on("sync")
	case roll < 121:
		on("exec", "-d", "--name", session, "--", "sleep", "2")
	case roll < 124:
		on("kill", session)
	case roll < 127:
		on("diff", "--stat")
	case roll < 135:
		s.forcing.RLock()
		defer s.forcing.RUnlock()
		if on("run opencode", "--", "echo >"+name+" && fr path") {
			s.wrote(name)
		}
	case roll < 138:
		on("stop")
	case roll < 143:
		on("checkpoint")
	default:
		on("diff", "--stat", "--since", "1")
	}
}

// undoAndRedo goes back to the first checkpoint, perhaps with a kill, and then forward again.
func (s *soak) undoAndRedo(branch, name string, killAfter time.Duration) {
	s.undoing.Lock()
	defer s.undoing.Unlock()
	tree, err := s.command(filepath.Join(binDir, "fr"), "path", branch).Output()
	if err != nil || !s.fr(0, branch, "exec", "--branch", branch, "--", "sh", "-c", `echo >"$1"`, "sh", name) {
		return
	}
	s.wrote(name)
	const list = `cd "$1"; git rev-parse HEAD; git ls-files -s; git ls-files -o --exclude-standard`
	before, _ := s.command("sh", "-ec", list, "sh", strings.TrimSpace(string(tree))).CombinedOutput()
	id, err := s.command(filepath.Join(binDir, "fr"), "checkpoint", branch, "--jq", ".id").Output()
	if err != nil {
		s.t.Errorf("fr checkpoint %s: %v", branch, err)
		return
	}
	s.fr(killAfter, branch, "undo", "--branch", branch, "1")
	s.fr(0, branch, "undo", "--branch", branch, strings.TrimSpace(string(id)))
	if after, _ := s.command("sh", "-ec", list, "sh", strings.TrimSpace(string(tree))).CombinedOutput(); !bytes.Equal(before, after) {
		s.t.Errorf("two undos changed %s from\n%s\nto\n%s", branch, before, after)
	}
}

// fork copies a workspace, and removes the copy.
func (s *soak) fork(killAfter time.Duration, branch, name string) {
	s.fr(killAfter, branch, "fork", branch, "fork/"+name)
	s.fr(0, branch, "down", "fork/"+name, "--force", "--yes", "--no-preserve")
}

func (s *soak) wrote(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written = append(s.written, name)
}

// expectedRefusals are what workers can bring on each other. Any other failure is a fault.
var expectedRefusals = []string{
	"has no workspace", "refusing to remove", "is not finished", "is gone from", "has no container", "stopped as the command was starting",
	"has no job", "is already running a job", "names no commit here", "an agent has run unattended", "has no checkpoint",
	"is on a cluster, and can't be forked", "ended while the command ran",
}

// fr runs a command, and reports whether it succeeded.
func (s *soak) fr(killAfter time.Duration, branch, verb string, args ...string) bool {
	command := s.command(filepath.Join(binDir, "fr"), append(strings.Fields(verb), args...)...)
	if s.isBoxed(branch) {
		command.Env = append(slices.Clone(s.env), "FR_ISOLATION_TARGET=devcontainer")
	}
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	finish := s.begin(branch, verb)
	if err := command.Start(); err != nil {
		s.t.Error(err)
		return false
	}
	if killAfter > 0 {
		defer time.AfterFunc(killAfter, func() { _ = command.Process.Kill() }).Stop()
	}
	const hang = 5 * time.Minute
	defer time.AfterFunc(hang, func() {
		s.t.Errorf("fr %s %q has not ended after %s", verb, args, hang)
		_ = command.Process.Signal(syscall.SIGQUIT)
	}).Stop()
	_ = command.Wait()
	code := command.ProcessState.ExitCode()
	metEnder := finish(code)
	refused := code == 2 && slices.ContainsFunc(expectedRefusals, func(text string) bool { return strings.Contains(stderr.String(), text) })
	stoppedUnder := (verb == "exec" || strings.HasPrefix(verb, "run ")) && code > 128 && (s.isBoxed(branch) || metEnder)
	if (code != 0 && code != -1 && !refused && !stoppedUnder) || (slices.Contains(args, "json") && !json.Valid(stdout.Bytes())) {
		s.t.Errorf("fr %s %q: exit %d\n%s%s", verb, args, code, &stdout, &stderr)
	}
	return code == 0
}

// begin notes that a command starts. finish notes its exit code, and reports whether one that ends the branch's jobs ran meanwhile.
func (s *soak) begin(branch, verb string) (finish func(code int) (metEnder bool)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ender, doneBefore := slices.Contains([]string{"stop", "kill", "down"}, verb), s.endersDone[branch]
	if ender {
		s.endersBegun[branch]++
	}
	return func(code int) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.outcomes[fmt.Sprint(verb, ":", code)]++
		if ender {
			s.endersDone[branch]++
		}
		return s.endersBegun[branch] > doneBefore
	}
}
