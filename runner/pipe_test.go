package runner_test

import (
	"bytes"
	"syscall"
	"testing"
	"time"

	"fr/runner"
)

// stalledWriter takes nothing until a time.
type stalledWriter struct {
	entered chan struct{}
	until   time.Time
	written bytes.Buffer
}

func (w *stalledWriter) Write(data []byte) (int, error) {
	if w.written.Len() == 0 {
		close(w.entered)
	}
	time.Sleep(time.Until(w.until))
	return w.written.Write(data)
}

func TestPipeToLosesNothingToASlowReaderAndWaitsForNoDaemon(t *testing.T) {
	out := &stalledWriter{entered: make(chan struct{}), until: time.Now().Add(3 * time.Second)}
	file, finish, err := runner.PipeTo(out)
	if err != nil {
		t.Fatal(err)
	}
	daemons, err := syscall.Dup(int(file.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Close(daemons) }()
	_, _ = file.WriteString("first ")
	<-out.entered
	_, _ = file.WriteString("second")
	if err := finish(); err != nil || out.written.String() != "first second" {
		t.Errorf("copied %q: %v", out.written.String(), err)
	}
}
