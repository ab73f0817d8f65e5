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

// fixture is a session whose sentinel is armed in an fr-enabled clone, where it has the workspace feat.
// Commands can name the two as $BASE and $WT.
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
	w, err := workspace.Up(t.Context(), p, workspace.Request{Request: branch.Request{Branch: "feat"}, Session: session.Session{ID: "s", Harness: "claude"}})
	testrepo.Must(t, err)
	t.Setenv("BASE", string(base))
	t.Setenv("WT", w.Record.Worktree)
	return fixture{Guard{Operator: operator, Session: "s", Dir: string(base)}, base, testrepo.Dir(w.Record.Worktree)}
}

// commands splits a table that has a command on each line, in which \n is a line break and @WT the worktree from home.
func (f fixture) commands(table string) (commands []string) {
	replacer := strings.NewReplacer(`\n`, "\n", "@WT", strings.TrimPrefix(string(f.worktree), os.Getenv("HOME")+"/"))
	for line := range strings.Lines(strings.TrimSpace(table)) {
		commands = append(commands, replacer.Replace(strings.TrimSpace(line)))
	}
	return commands
}

// checkSuggestions holds a denial to offering only commands that pass.
func (f fixture) checkSuggestions(t *testing.T, denied Verdict) {
	t.Helper()
	remedies := regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(denied.Reason, -1)
	if len(remedies) == 0 {
		t.Errorf("no remedy in: %s", denied.Reason)
	}
	for _, remedy := range remedies {
		if verdict := f.Bash(t.Context(), remedy[1]); verdict.Action != Pass {
			t.Errorf("the remedy %q does not pass: %s", remedy[1], verdict.Reason)
		}
	}
}
