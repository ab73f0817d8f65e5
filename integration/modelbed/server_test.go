package modelbed

import (
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// ask sends one request in the chat protocol to a server that has the script a.steps.
func ask(t *testing.T, script string, messages ...object) (*Server, string) {
	t.Helper()
	dir := t.TempDir()
	if err := put(filepath.Join(dir, "a.steps"), script); err != nil {
		t.Fatal(err)
	}
	server := Start(&opencode, dir, func(name string) string { return map[string]string{"SET": "value"}[name] })
	t.Cleanup(server.http.Close)
	body := strings.NewReader(encode(object{"tools": []object{{}}, "messages": messages}))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.http.URL+"/v1/chat/completions", body)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer another-key")
	response, err := server.http.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return server, string(reply)
}

var prompt = object{"role": "user", "content": "SCRIPT=a"}

func TestOnlyTheScriptsOwnCallsCountAsSteps(t *testing.T) {
	server, reply := ask(t, "shell one\n\n# a comment\nshell two ${SET} ${UNSET}\nshell three", prompt,
		object{"role": "tool", "tool_call_id": "added-by-the-harness", "content": "a notice"},
		object{"role": "tool", "tool_call_id": ownMark + "1", "content": "output with SCRIPT=b"},
	)
	if !strings.Contains(reply, "two value ${UNSET}") {
		t.Errorf("got %s, want the second step", reply)
	}
	if result, err := server.Result("a", 1); result != "output with SCRIPT=b" {
		t.Errorf("step 1 has %q, %v", result, err)
	}
	if result, err := server.Result("a", 2); err == nil {
		t.Errorf("step 2 has not run, but has %q", result)
	}
	if keys := server.Keys(); !slices.Equal(keys, []string{"another-key"}) {
		t.Errorf("got the keys %q", keys)
	}
}

func TestABadStepIsReported(t *testing.T) {
	for _, line := range []string{"dance now", "shell", "shell-in dir", "shell-timeout soon true", "tool Bash {"} {
		server, _ := ask(t, "shell true\n"+line, prompt)
		if err := server.Close(); err == nil || !strings.Contains(err.Error(), "a.steps:2: ") {
			t.Errorf("%s: got %v, want an error at its line", line, err)
		}
	}
}
