package integration

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"fr/integration/forgebed"
	"fr/integration/testrepo"
	"fr/runner"
)

type command = func(ts *testscript.TestScript, negated bool, args []string)

// commands are those of all scenarios. agents_test.go adds some for testdata/harnesses.
var commands = map[string]command{
	// fr ARG...: run fr, which must exit 0.
	"fr": plain(0, func(ts *testscript.TestScript, args []string) { expectExit(ts, 0, "fr", args...) }),
	// exits CODE PROGRAM ARG...: run a program, which must exit with that code.
	"exits": plain(2, exits),
	// sh SCRIPT [ARG...]: run a shell script, which stops at its first failure.
	"sh": plain(1, func(ts *testscript.TestScript, args []string) { ts.Check(sh(ts, args[0], args[1:]...)) }),
	// eventually SCRIPT: repeat a shell script until it succeeds.
	"eventually": plain(1, eventually),
	// on-terminal SCRIPT [STEP...]: see terminal_test.go.
	"on-terminal": plain(1, onTerminal),
	// capture NAME: set a variable to the last command's stdout.
	"capture": plain(1, func(ts *testscript.TestScript, args []string) {
		ts.Setenv(args[0], strings.TrimSuffix(ts.ReadFile("stdout"), "\n"))
	}),
	// repo DIR: commit $WORK/DIR, give it the origin $WORK/DIR.git, and change to it.
	"repo": plain(1, repo),
	// commit DIR FILE [CONTENT]: write a file in a checkout, and commit it.
	"commit": plain(2, commit),
	// shim PROGRAM PATTERN SCRIPT: run SCRIPT before each call whose arguments match a
	// shell pattern; $real is the program. With no pattern, take the shim away.
	"shim": plain(1, shim),
	// each-fault: see faults_test.go.
	"each-fault": plain(5, eachFault),
	// thaw DIR, and digest NAME DIGITS TEXT: see formats_test.go.
	"thaw":   plain(1, thaw),
	"digest": plain(3, digest),
	// need PROGRAM...: skip the scenario without them, or fail it if CI=true.
	"need": plain(1, func(ts *testscript.TestScript, args []string) { forgebed.Need(worldOf(ts).t, args...) }),
	// engine: use the test engine and devcontainer mode from here on. $IMAGE is its base image.
	"engine": plain(0, engine),
	// current-git: after engine, use a recent git on the host, and in $IMAGE, which also has git-lfs.
	"current-git": plain(0, currentGit),
	// flask: use a Python whose virtual environments find Flask and pytest installed, so that pip needs no index.
	"flask": plain(0, flask),
	// go-tool: let the scenario run go, with the tests' own build cache.
	"go-tool": plain(0, goTool),
	// image old|current|tools: set $IMAGE to one with git 2.37, a recent git, or git-crypt and the programs of testdata/gitlibs.
	"image": plain(1, image),
	// background WORKTREE SCRIPT: run a shell script in that worktree's container without fr, as an editor or a server there would.
	"background": plain(2, background),
	// same-as-plain SCRIPT [FOLDER]: compare two workspaces with plain `devcontainer up`. See plain_test.go.
	"same-as-plain": plain(1, sameAsPlain),
	// ignore-case DIR: mount an empty disk that ignores case and Unicode normalisation at $WORK/DIR.
	"ignore-case": plain(1, ignoreCase),
	// stall-origin: from here on, a fetch from a local origin by a command that has $STALL set creates the file $STALL.begun,
	// and then waits for the file $STALL.released.
	"stall-origin": plain(0, stallOrigin),
	// unprivileged: hand $WORK to an ordinary user, as whom fr, git and sh then run.
	"unprivileged": plain(0, unprivileged),
	// stand-in: put testbed/opencode-stand-in on PATH as opencode, for scenarios about fr's side of `fr run`.
	"stand-in": plain(0, func(ts *testscript.TestScript, _ []string) {
		writeProgram(ts, filepath.Join(ts.Getenv("WORK"), "shims", "opencode"), `exec "$TESTBED/opencode-stand-in" "$@"`)
	}),
	// claude-inside: set ANTHROPIC_API_KEY, and point ANTHROPIC_BASE_URL at a server that logs its requests. See inside_test.go.
	"claude-inside": plain(0, claudeInside),
	// event NAME [TOOL] [KEY=VALUE...]: act as an agent's harness. See harness_test.go.
	"event": plain(1, harnessEvent),
	// forge KIND DIR: like repo, with origin on a forge. See forge_test.go for more.
	"forge": plain(1, forgeCommand),
}

func plain(minArgs int, run func(*testscript.TestScript, []string)) command {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < minArgs {
			ts.Fatalf("this command takes no ! and at least %d arguments", minArgs)
		}
		run(ts, args)
	}
}

func expectExit(ts *testscript.TestScript, want int, program string, args ...string) {
	got, err := 0, ts.Exec(program, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
	if strings.Contains(ts.ReadFile("stderr"), "\ngoroutine ") { // a panic exits 2, as a refusal does
		ts.Fatalf("%s crashed", program)
	}
}

func exits(ts *testscript.TestScript, args []string) {
	code, err := strconv.Atoi(args[0])
	ts.Check(err)
	expectExit(ts, code, args[1], args[2:]...)
}

func sh(ts *testscript.TestScript, script string, args ...string) error {
	return ts.Exec("sh", append([]string{"-ec", script, "sh"}, args...)...)
}

func eventually(ts *testscript.TestScript, args []string) {
	for deadline := time.Now().Add(time.Minute); sh(ts, args[0], args[1:]...) != nil; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("the script never succeeded")
		}
	}
}

// enter changes to a folder of $WORK, which it makes if need be.
func enter(ts *testscript.TestScript, name string) string {
	dir := filepath.Join(ts.Getenv("WORK"), name)
	ts.Check(os.MkdirAll(dir, 0o755))
	ts.Check(ts.Chdir(dir))
	return dir
}

func repo(ts *testscript.TestScript, args []string) {
	ts.Check(sh(ts, `git init -q; [ -e README.md ] || echo hello >README.md; git add -A; git commit -qm first
		git init -q --bare "$1.git"; git remote add origin "$1.git"
		git push -qu origin main; git remote set-head origin main`, enter(ts, args[0])))
}

func commit(ts *testscript.TestScript, args []string) {
	ts.Check(sh(ts, `cd "$1"; mkdir -p "$(dirname "$2")"; printf '%s\n' "${3-$2}" >"$2"
		git add -- "$2"; git commit -qm "Write $2"`, args...))
}

func shim(ts *testscript.TestScript, args []string) {
	path := filepath.Join(ts.Getenv("WORK"), "shims", args[0])
	if len(args) == 1 {
		ts.Check(os.Remove(path))
		return
	}
	program, err := exec.LookPath(args[0])
	if args[0] == "fr" {
		program, err = filepath.Join(binDir, "fr"), nil
	}
	ts.Check(err)
	const script = "real=%s\ncase \"$*\" in %s) %s ;; esac\nexec \"$real\" \"$@\""
	writeProgram(ts, path, fmt.Sprintf(script, runner.Quote(program), args[1], args[2]))
}

// writeProgram leaves the writing to a child. A parallel test's fork could
// otherwise hold the file open, and running it would fail as "text file busy".
func writeProgram(ts *testscript.TestScript, path, script string) {
	// What is at the path may be a link to a real tool, which must not be written through.
	const write = `mkdir -p "$(dirname "$1")"; rm -f "$1"; printf '#!/bin/sh\n%s\n' "$2" >"$1"; chmod 755 "$1"`
	ts.Check(exec.Command("sh", "-ec", write, "sh", path, script).Run())
}

func flask(ts *testscript.TestScript, _ []string) {
	python := filepath.Join(provided(worldOf(ts).t, "FR_TEST_FLASK"), "bin", "python3")
	writeProgram(ts, filepath.Join(ts.Getenv("WORK"), "shims", "python3"), "exec "+runner.Quote(python)+` "$@"`)
	ts.Check(ts.Exec(python, "-c", "import site; print(site.getsitepackages()[0], end='')"))
	ts.Setenv("PYTHONPATH", ts.ReadFile("stdout"))
	ts.Setenv("PIP_NO_INDEX", "1")
}

func goTool(ts *testscript.TestScript, _ []string) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	ts.Check(err)
	ts.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
	ts.Check(ts.Exec("go", "telemetry", "off")) // or a child of go would write to HOME after the scenario has ended
}

func ignoreCase(ts *testscript.TestScript, args []string) {
	ts.Defer(testrepo.IgnoreCase(worldOf(ts).t, filepath.Join(ts.Getenv("WORK"), args[0])))
}

func stallOrigin(ts *testscript.TestScript, _ []string) {
	hook := filepath.Join(ts.Getenv("WORK"), "stall-origin")
	// The timeout ends the stall of a scenario that has failed.
	writeProgram(ts, hook, `[ -n "$STALL" ] || exec "$@"
		touch "$STALL.begun"
		timeout 120 sh -c 'until [ -e "$STALL.released" ]; do sleep 0.1; done' || exit
		exec "$@"`)
	ts.Check(ts.Exec("git", "config", "--global", "uploadpack.packObjectsHook", hook))
}

func unprivileged(ts *testscript.TestScript, _ []string) {
	if os.Getuid() != 0 {
		return
	}
	forgebed.Need(worldOf(ts).t, "setpriv")
	// The heavy bed has a user of its own. Otherwise root's group is the one that may use the test engine.
	name, groups := "nobody", "--groups 0"
	if own := os.Getenv("FR_TEST_USER"); own != "" {
		name, groups = own, "--clear-groups"
	}
	account, err := user.Lookup(name)
	ts.Check(err)
	work := ts.Getenv("WORK")
	ts.Check(quietDevcontainer(ts.Getenv("TMPDIR"), account.Username))
	for _, name := range []string{"fr", "git", "sh"} {
		program, err := exec.LookPath(name)
		if name == "fr" {
			program, err = filepath.Join(binDir, "fr"), nil
		}
		ts.Check(err)
		writeProgram(ts, filepath.Join(work, "unprivileged", name), fmt.Sprintf(
			`PATH=${PATH#*:} exec setpriv --reuid %s --regid %s %s %s "$@"`, account.Uid, account.Gid, groups, runner.Quote(program)))
	}
	ts.Check(os.Chmod(filepath.Dir(work), 0o755))
	ts.Check(ts.Exec("chown", "-R", account.Uid+":"+account.Gid, work))
	ts.Setenv("PATH", filepath.Join(work, "unprivileged")+":"+ts.Getenv("PATH"))
}
