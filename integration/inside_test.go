package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
)

// realKey is made up.
const realKey = "sk-made-up-for-the-tests"

// claudeInside is for the scenarios about fr's side of `fr run --inside`. Each request adds a line to $WORK/api.log, with its path and both
// headers that can carry a key. $WORK/claude-inside is testbed/claude-inside, for a profile to mount as its image's claude.
func claudeInside(ts *testscript.TestScript, _ []string) {
	work := ts.Getenv("WORK")
	log, err := os.OpenFile(filepath.Join(work, "api.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	ts.Check(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(log, "%s key=%s authorization=%s\n", r.URL.Path, r.Header.Get("X-Api-Key"), r.Header.Get("Authorization"))
		_, _ = fmt.Fprintln(w, "an answer")
	}))
	ts.Defer(func() { server.Close(); _ = log.Close() })
	ts.Setenv("ANTHROPIC_BASE_URL", server.URL)
	ts.Setenv("ANTHROPIC_API_KEY", realKey)
	ts.Check(ts.Exec("cp", filepath.Join(ts.Getenv("TESTBED"), "claude-inside"), work))
}
