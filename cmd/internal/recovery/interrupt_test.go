package recovery

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/integration/testrepo"
	"fr/runner"
	"fr/state"
)

// failingContext is a context whose Err calls fail after a number of calls. fr checks its context before it starts a
// process and before each write to a source, so each of those is one step.
type failingContext struct {
	context.Context
	left atomic.Int64
	fail func() error
}

func failAfter(steps int, fail func() error) *failingContext {
	f := &failingContext{Context: context.Background(), fail: fail}
	f.left.Store(int64(steps))
	return f
}

func (f *failingContext) Err() error {
	if f.left.Add(-1) < 0 {
		return f.fail()
	}
	return nil
}

func (f *failingContext) hasFailed() bool { return f.left.Load() < 0 }

const killStepVariable = "RECOVERY_TEST_VICTIM"

// TestMain turns the test binary into an fr that kills itself at a given step.
func TestMain(m *testing.M) {
	steps, err := strconv.Atoi(os.Getenv(killStepVariable))
	if err != nil {
		os.Exit(m.Run())
	}
	ctx := failAfter(steps, func() error {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	})
	home, _ := state.FindHome()
	manager := Manager{Operator: repo.Operator{Home: home, Log: ui.New(io.Discard, false)}}
	switch verb, subject := os.Args[1], os.Args[2]; verb {
	case "run":
		_, err = manager.Run(ctx, Request{Dir: subject, Command: []string{"true"}})
	case "merge":
		_, err = manager.Merge(ctx, subject, MergeOptions{})
	case "keep":
		_, err = manager.Keep(ctx, subject, os.Args[3])
	}
	if err != nil {
		_, _ = io.WriteString(os.Stderr, err.Error())
		os.Exit(1)
	}
}

// killedAt runs a command in a process that is killed at the given step. It returns false if the command finished first.
func killedAt(t *testing.T, step int, args ...string) bool {
	t.Helper()
	self, err := os.Executable()
	testrepo.Must(t, err)
	env := runner.Inherited().With(killStepVariable + "=" + strconv.Itoa(step))
	process, err := runner.Attach(t.Context(), runner.Command{Name: self, Args: args, Env: env}, os.Stdout, os.Stderr)
	testrepo.Must(t, err)
	exit, err := process.Wait()
	testrepo.Must(t, err)
	if exit.Code != 0 && exit.Signal != syscall.SIGKILL {
		t.Fatalf("%v exited with %d at step %d", args, exit.Code, step)
	}
	return exit.Signal == syscall.SIGKILL
}

// mixedRun makes a recovery with one change of each kind.
func mixedRun(t *testing.T) (f fixture, id string, before, after map[string]string) {
	f = newFixture(t)
	f.source.Sh(t, `mkdir folder; echo in >folder/in; echo file >file; echo gone >gone; echo secret >private; chmod 600 private`)
	before = f.source.Contents(t)
	id = f.run(t, `echo two >a; rm -r folder file gone; echo now >folder
		mkdir -p file/deep; ln -s ../../a file/deep/link; echo new >private`)
	return f, id, before, testrepo.Dir(f.record(t, id).Worktree).Contents(t)
}

// expectAllOrNothing checks that the source matches the recovery's state, and then opens it again.
func (f fixture) expectAllOrNothing(t *testing.T, id string, step int, before, after map[string]string) State {
	t.Helper()
	when, found := "at step "+strconv.Itoa(step), f.record(t, id).State
	if found == Merged {
		expectContents(t, when, f.source, after)
		f.undo(t, id)
	}
	expectContents(t, when, f.source, before)
	return found
}

func TestKilledMergeIsWhollyAppliedOrWhollyAbsent(t *testing.T) {
	f, id, before, after := mixedRun(t)
	halfDone, outcomes := 0, map[State]int{}
	for step := 0; killedAt(t, step, "merge", id); step++ {
		if now := f.source.Contents(t); !maps.Equal(now, before) && !maps.Equal(now, after) {
			halfDone++
		}
		_, err := f.List(t.Context(), string(f.source), true)
		testrepo.Must(t, err)
		if record := f.record(t, id); record.Pending != nothingPending {
			t.Fatalf("after step %d, list left the pending step %q:\n%s", step, record.Pending, f.log)
		}
		outcomes[f.expectAllOrNothing(t, id, step, before, after)]++
	}
	expectContents(t, "after a whole merge", f.source, after)
	if halfDone < 5 || outcomes[Ready] == 0 || outcomes[Merged] == 0 {
		t.Errorf("the kills missed part of the merge: %d left it half done, and the outcomes were %v", halfDone, outcomes)
	}
}

func TestFailedMergeIsWhollyAppliedOrWhollyAbsentAtOnce(t *testing.T) {
	f, id, before, after := mixedRun(t)
	for step := 0; ; step++ {
		ctx := failAfter(step, func() error { return syscall.ENOSPC })
		_, err := f.Merge(ctx, id, MergeOptions{})
		if err != nil && !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("at step %d the cause was lost: %v", step, err)
		}
		if found := f.expectAllOrNothing(t, id, step, before, after); (found == Merged) != (err == nil) {
			t.Fatalf("at step %d the recovery is %s, but the merge returned %v", step, found, err)
		}
		if !ctx.hasFailed() {
			return
		}
	}
}

func TestNewRunNeverSeesHalfOfAMerge(t *testing.T) {
	f, id, before, _ := mixedRun(t)
	for step := 0; maps.Equal(f.source.Contents(t), before); step++ {
		killedAt(t, step, "merge", id)
	}
	expectContents(t, "in the next snapshot", testrepo.Dir(f.record(t, f.run(t, "true")).Worktree), before)
}

func TestKilledKeepIsFinishedByTheNextCommand(t *testing.T) {
	f := newFixture(t)
	// Only the later steps change anything.
	for step, killed := 8, true; killed; step++ {
		id := f.run(t, "echo two >a")
		killed = killedAt(t, step, "keep", id, id)
		_, _ = f.Keep(t.Context(), id, id) // it is refused where the first one got far enough
		f.source.Expect(t, "git show "+id+":a; git worktree list | wc -l | tr -d ' '", "two\n1")
		if record := f.record(t, id); record.State != Kept || record.Pending != nothingPending {
			t.Fatalf("after step %d the record is %+v", step, record)
		}
	}
}

func TestKilledSetUpLeavesNothingBehind(t *testing.T) {
	f := newFixture(t)
	f.source.Write(t, "new", "untracked")
	for step := 0; killedAt(t, step, "run", string(f.source)); step++ {
		open, err := f.List(t.Context(), string(f.source), true)
		testrepo.Must(t, err)
		if len(open) > 0 { // the command had started
			return
		}
		f.source.Expect(t, `git for-each-ref refs/fr; git worktree list | tail -n +2
			ls "$HOME/.cache/fr/recovery-worktrees" 2>/dev/null || true`, "")
	}
	t.Fatal("no kill came after the set-up")
}
