package guard

import (
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/integration/testrepo"
)

// fixture is a session with a sentinel, in a base checkout that has opted in, and bound to the workspace of the branch
// feat. Commands can use $BASE for the base checkout and $WT for the worktree.
type fixture struct {
	Guard
	base, worktree testrepo.Dir
}

func newFixture(t *testing.T) fixture {
	operator := repo.Operator{Home: testrepo.Home(t), Log: ui.New(io.Discard, false)}
	t.Setenv(workspace.ModeVariable, "worktree")
	t.Setenv("FR_BASE_OK", "")
	t.Setenv("FR_SENTINEL_DIR", "")
	base := testrepo.New(t)
	base.Sh(t, `mkdir .fr src; touch .fr/profiles.yaml src/b; git add .; git commit -qm enable`)
	testrepo.Must(t, session.Arm(t.Context(), operator.Home, "s", string(base), "fr-isolation"))
	p, err := operator.Open(t.Context(), string(base))
	testrepo.Must(t, err)
	w, err := workspace.Up(t.Context(), p, workspace.Request{
		Request: branch.Request{Branch: "feat"}, Session: session.Session{ID: "s", Harness: "claude"},
	})
	testrepo.Must(t, err)
	t.Setenv("BASE", string(base))
	t.Setenv("WT", w.Record.Worktree)
	return fixture{Guard{Operator: operator, Session: "s", Dir: string(base)}, base, testrepo.Dir(w.Record.Worktree)}
}

// commands splits a table that has a command on each line. In a command, \n is a line break, and @WT is the path of the
// worktree relative to HOME.
func (f fixture) commands(table string) (commands []string) {
	replacer := strings.NewReplacer(`\n`, "\n", "@WT", strings.TrimPrefix(string(f.worktree), os.Getenv("HOME")+"/"))
	for line := range strings.Lines(strings.TrimSpace(table)) {
		commands = append(commands, replacer.Replace(strings.TrimSpace(line)))
	}
	return commands
}

// checkSuggestions checks that a denial suggests at least one command, and that the guard allows each one.
func (f fixture) checkSuggestions(t *testing.T, denied Verdict) {
	t.Helper()
	suggestions := regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(denied.Reason, -1)
	if len(suggestions) == 0 {
		t.Errorf("no suggestion in: %s", denied.Reason)
	}
	for _, suggestion := range suggestions {
		if verdict := f.Bash(t.Context(), suggestion[1]); verdict.Action != Pass {
			t.Errorf("the suggestion %q does not pass: %s", suggestion[1], verdict.Reason)
		}
	}
}
