package runner_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"fr/runner"
)

func shell(script string) runner.Command {
	return runner.Command{Name: "sh", Args: []string{"-c", script}}
}

func TestCaptureKeepsEveryByte(t *testing.T) {
	input := []byte(strings.Repeat("x", 200_000) + "\r\n\x00\xff no final newline")
	out, err := runner.Capture(t.Context(), runner.Command{Name: "cat", Stdin: bytes.NewReader(input)})
	if err != nil || !bytes.Equal(out.Stdout, input) {
		t.Fatalf("got %d of %d bytes, error %v", len(out.Stdout), len(input), err)
	}
}

func TestFailureNamesCommandAndOutput(t *testing.T) {
	_, err := runner.Capture(t.Context(), shell("echo broke >&2; exit 3"))
	if want := "sh -c 'echo broke >&2; exit 3': exit status 3\nbroke"; err == nil || err.Error() != want {
		t.Fatalf("got %v, want %s", err, want)
	}
	if !runner.Exited(err, 3) || runner.Exited(err, 1) {
		t.Error("Exited does not follow the exit code")
	}
}

func TestMissingProgram(t *testing.T) {
	_, err := runner.Capture(t.Context(), runner.Command{Name: "no-such-program-here"})
	if _, ok := errors.AsType[*runner.NotFoundError](err); !ok {
		t.Fatalf("got %v", err)
	}
}

func TestTimeoutEndsAProcessThatIgnoresTerm(t *testing.T) {
	for _, prompts := range []bool{false, true} {
		command := shell("trap '' TERM; exec sleep 600")
		command.Timeout, command.Prompts = 200*time.Millisecond, prompts
		if _, err := runner.Capture(t.Context(), command); !errors.Is(err, runner.ErrTimeout) {
			t.Errorf("prompts=%v: got %v", prompts, err)
		}
	}
}

func TestCancelledContextStartsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	out, err := runner.Capture(ctx, shell("echo ran"))
	if !errors.Is(err, context.Canceled) || len(out.Stdout) > 0 {
		t.Fatalf("got %q, %v", out.Stdout, err)
	}
}

func TestAttachReportsTheSignal(t *testing.T) {
	process, err := runner.Attach(t.Context(), shell("kill -TERM $$"), io.Discard, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	exit, err := process.Wait()
	if want := (runner.Exit{Code: 143, Signal: syscall.SIGTERM}); err != nil || exit != want {
		t.Fatalf("got %+v, %v", exit, err)
	}
}

func TestQuoteSurvivesAShell(t *testing.T) {
	rapid.Check(t, func(check *rapid.T) {
		text := strings.ReplaceAll(rapid.String().Draw(check, "text"), "\x00", "")
		out, err := runner.Capture(t.Context(), shell("printf %s "+runner.Quote(text)))
		if err != nil || string(out.Stdout) != text {
			check.Fatalf("got %q, %v", out.Stdout, err)
		}
	})
}

func TestEnviron(t *testing.T) {
	env := runner.Environ{"A=1", "AB=2", "C=3"}.With("A=x=y", "D=").Without("C")
	if got := strings.Join(env, " "); got != "AB=2 A=x=y D=" || env.Get("A") != "x=y" {
		t.Fatalf("got %s", got)
	}
}
