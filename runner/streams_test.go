package runner_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"fr/runner"
)

func pipeAt(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestStreamKeepsTheStreamsApart(t *testing.T) {
	var stdout, stderr, traced strings.Builder
	ctx := runner.WithTrace(t.Context(), func(c runner.Command) { traced.WriteString(c.String()) })
	command := shell(`echo "$A" "$(pwd)"; echo err >&2`)
	command.Dir, command.Env = "/", []string{"A=secret"}
	err := runner.Stream(ctx, command, &stdout, &stderr)
	if err != nil || stdout.String() != "secret /\n" || stderr.String() != "err\n" || traced.String() != command.String() {
		t.Errorf("stdout %q, stderr %q, trace %q, error %v", &stdout, &stderr, &traced, err)
	}
}

// The pipe's end shows that the grandchild which held it is gone.
func TestCancellingEndsTheChildrenToo(t *testing.T) {
	pipe := pipeAt(t)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- runner.Stream(ctx, shell("sleep 3600 >"+runner.Quote(pipe)+" & wait"), io.Discard, io.Discard)
	}()
	held, err := os.Open(pipe)
	cancel()
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	if _, err := io.ReadAll(held); err != nil {
		t.Fatal(err)
	}
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestACommandThatFinishesOutlastsItsContextForAWhile(t *testing.T) {
	for then, want := range map[string]error{"sleep 0.1": nil, "sleep 3600": context.Canceled} {
		pipe := pipeAt(t)
		command := shell("echo >" + runner.Quote(pipe) + "; " + then)
		command.Finishes = true
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			_, _ = os.ReadFile(pipe) // this only waits for the start
			cancel()
		}()
		if _, err := runner.Capture(ctx, command); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", then, err, want)
		}
	}
}

func TestDetachOutlivesItsContext(t *testing.T) {
	pipe := pipeAt(t)
	ctx, cancel := context.WithCancel(t.Context())
	err := runner.Detach(ctx, shell("echo alive >"+runner.Quote(pipe)))
	cancel()
	if err != nil {
		t.Fatal(err)
	}
	if said, err := os.ReadFile(pipe); err != nil || string(said) != "alive\n" {
		t.Errorf("got %q, %v", said, err)
	}
}

func FuzzJoin(f *testing.F) {
	f.Add("", "a'b\n$(c) `d` \\")
	f.Add("~", "#*")
	f.Fuzz(func(t *testing.T, first, second string) {
		if strings.Contains(first+second, "\x00") {
			return
		}
		out, err := runner.Capture(t.Context(), shell(runner.Join("printf", "[%s]", first, second)))
		if want := "[" + first + "][" + second + "]"; err != nil || string(out.Stdout) != want {
			t.Errorf("got %q, %v; want %q", out.Stdout, err, want)
		}
	})
}
