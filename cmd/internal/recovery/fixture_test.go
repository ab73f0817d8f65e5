package recovery

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"

	"fr/cmd/internal/config"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/integration/testrepo"
)

// syncBuffer collects fr's log, which several goroutines may write.
type syncBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (n *syncBuffer) Write(data []byte) (int, error) {
	n.Lock()
	defer n.Unlock()
	return n.Buffer.Write(data)
}

type fixture struct {
	Manager
	source testrepo.Dir
	log    *syncBuffer
}

func newFixture(t *testing.T) fixture {
	log := &syncBuffer{}
	f := fixture{Manager: Manager{Operator: repo.Operator{Home: testrepo.Home(t), Log: ui.New(log, false)}}, log: log}
	return f.on(t, testrepo.New(t))
}

// on returns the fixture for another repository, which it trusts.
func (f fixture) on(t testrepo.T, source testrepo.Dir) fixture {
	_, err := config.Trust(context.Background(), f.Home, string(source))
	testrepo.Must(t, err)
	f.source = source
	return f
}

func (f fixture) request(script string) Request {
	return Request{Dir: string(f.source), Command: []string{"sh", "-ec", script}, Stdout: os.Stdout, Stderr: os.Stderr}
}

// run runs a script that must succeed, and returns the id.
func (f fixture) run(t testrepo.T, script string) string {
	t.Helper()
	finished, err := f.Run(context.Background(), f.request(script))
	testrepo.Must(t, err)
	if finished.ExitCode != 0 {
		t.Fatalf("%s\nexited with %d", script, finished.ExitCode)
	}
	return finished.ID
}

func (f fixture) record(t testrepo.T, id string) Record {
	t.Helper()
	record, err := readRecord(f.Home, id)
	testrepo.Must(t, err)
	return record
}

func (f fixture) merge(t testrepo.T, id string, options MergeOptions) {
	t.Helper()
	_, err := f.Merge(context.Background(), id, options)
	testrepo.Must(t, err)
}

func (f fixture) undo(t testrepo.T, id string) {
	t.Helper()
	_, err := f.Undo(context.Background(), id)
	testrepo.Must(t, err)
}

func expectContents(t testrepo.T, when string, dir testrepo.Dir, want map[string]string) {
	t.Helper()
	got := dir.Contents(t)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
		if got[name] != want[name] {
			t.Fatalf("%s, %q is %q, want %q", when, name, got[name], want[name])
		}
	}
}

func expectRefusal(t testrepo.T, err error, code refusal.Code) (details []string) {
	t.Helper()
	refused, ok := errors.AsType[*refusal.Error](err)
	if !ok || refused.Code != code {
		t.Fatalf("got %v, want the refusal %s", err, code)
	}
	return refused.Details
}
