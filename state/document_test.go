package state_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"fr/state"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

type note struct {
	Text string `json:"text,omitempty"`
}

func TestARewriteKeepsUnknownFields(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	write(t, path, "\ufeff"+`{"text": "old", "big": 12345678901234567890}`)
	must(t, state.WriteDocument(path, note{}, 0o600))
	if got, want := read(t, path), "{\n  \"big\": 12345678901234567890,\n  \"version\": 1\n}\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestANewerDocumentIsLeftAlone(t *testing.T) {
	const newer = `{"version": 2, "text": []}`
	path := filepath.Join(t.TempDir(), "f")
	write(t, path, newer)
	_, readErr := state.ReadDocument[note](path)
	writeErr := state.WriteDocument(path, note{}, 0o600)
	if !is[*state.NewerError](readErr) || !is[*state.NewerError](writeErr) || read(t, path) != newer {
		t.Errorf("read: %v; write: %v; left %s", readErr, writeErr, read(t, path))
	}
}

func TestDamagedIsNotMissing(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"empty": "", "cut": "{\n\"text\":", "null": "null", "list": "[]", "type": `{"text": 1}`,
		"version": `{"version": "1"}`, "huge": "{}" + strings.Repeat(" ", 4<<20),
	} {
		write(t, filepath.Join(dir, name), text)
	}
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	must(t, os.Symlink("nowhere", filepath.Join(dir, "link")))
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		_, err := state.ReadDocument[note](filepath.Join(dir, entry.Name()))
		if !is[*state.CorruptError](err) || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", entry.Name(), err)
		}
	}
	if _, err := state.ReadDocument[note](filepath.Join(dir, "missing")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing: %v", err)
	}
}
