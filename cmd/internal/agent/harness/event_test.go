package harness

import (
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestPaths(t *testing.T) {
	for input, want := range map[string][]string{
		`{"file_path":"a","edits":[{}],"name":{"odd":1}}`: {"a"},
		`{"notebook_path":"a"}`:                           {"a"},
		`{"filePath":"a","path":["b"]}`:                   {"a"},
		`{"command":"*** Begin Patch\r\n*** Update File: a b\r\n*** Move to: c\n` +
			`+*** Add File: no\n *** Add File: no\n*** Delete File: d\n*** End Patch"}`: {"a b", "c", "d"},

		`{"command":["apply_patch","*** Begin Patch\n*** Add File: a\n+x\n*** End Patch"]}`: {"a"},
		`{"patch":"*** Move File: a -> b"}`:                                                 {"a", "b"},
		`"text"`:                                                                            nil,
	} {
		event, err := decode[Event](strings.NewReader("\ufeff" + `{"tool_input":` + input + `,"later":true}`))
		if got := event.Paths(); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q (%v), want %q", input, got, err, want)
		}
	}
}

func TestUnreadableEventsNameTheCause(t *testing.T) {
	for input, want := range map[string]string{
		"\n": "is empty", `{"cwd":"/`: "not valid JSON", `[1]`: "not a JSON object", strings.Repeat("[", 1<<20): "not valid JSON",
		`{"content":"` + strings.Repeat("x", MaxEventSize): "larger than 64 MiB",
	} {
		if _, err := decode[Event](strings.NewReader(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", input, err, want)
		}
	}
}

func TestReadDoesNotWaitForStdinToClose(t *testing.T) {
	in, out := io.Pipe()
	defer func() { _ = out.Close() }()
	go func() { _, _ = io.WriteString(out, `{"session_id":"s"}`) }()
	if event, err := Read[Event](t.Context(), in, time.Minute); err != nil || event.SessionID != "s" {
		t.Errorf("got %+v, %v", event, err)
	}
	if _, err := Read[Event](t.Context(), in, time.Millisecond); err == nil || !strings.Contains(err.Error(), "no complete event") {
		t.Errorf("a silent stdin gave %v", err)
	}
}

func FuzzEvent(f *testing.F) {
	f.Add(`{"cwd":"~/a","tool_name":"Skill","tool_input":{"skill":"p:fr-goal","workdir":"..","command":["a","*** Move File: ->"]}}`)
	f.Fuzz(func(t *testing.T, input string) {
		event, _ := decode[Event](strings.NewReader(input))
		if !filepath.IsAbs(event.Dir()) || slices.Contains(event.Paths(), "") || strings.Contains(event.Skill(), ":") {
			t.Fatalf("folder %q, paths %q, skill %q", event.Dir(), event.Paths(), event.Skill())
		}
	})
}
