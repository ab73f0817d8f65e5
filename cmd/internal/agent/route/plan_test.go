package route

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"fr/cmd/internal/agent/shell"
	"fr/integration/testrepo"
)

// runInBash runs a script in which gh prints its first argument, and exits with its second.
func runInBash(t *testing.T, text string) (string, int) {
	bash := exec.Command("bash", "-c", `gh() { echo "$1"; return "$2"; }; `+text)
	out, err := bash.Output()
	if bash.ProcessState == nil {
		t.Fatal(err)
	}
	return string(out), bash.ProcessState.ExitCode()
}

func TestALineInPartsDoesWhatItWouldInOneShell(t *testing.T) {
	commands := []string{"gh a 0", "gh b 3", "expr $? + 1", "(expr 5; exit 4)", "! gh c 0"}
	lines := commands
	for range 2 {
		var longer []string
		for _, line := range lines {
			for _, joint := range []string{" && ", " || ", "; "} {
				for _, command := range commands[:4] {
					longer = append(longer, line+joint+command)
				}
			}
		}
		lines = longer
	}
	for _, line := range lines {
		file, err := shell.Parse(line)
		testrepo.Must(t, err)
		parts, err := split(file, func(statement *syntax.Stmt) bool { return strings.Contains(source(statement), "gh") })
		testrepo.Must(t, err)
		if !slices.ContainsFunc(parts, func(p part) bool { return p[0].onHost }) {
			continue
		}
		got, code := "", 0
		for _, p := range parts {
			if steps := p.remaining(code); len(steps) > 0 {
				var out string
				out, code = runInBash(t, steps.script(code))
				got += out
			}
		}
		if want, wantCode := runInBash(t, line); got != want || code != wantCode {
			t.Errorf("%s: printed %q and exited with %d, want %q and %d", line, got, code, want, wantCode)
		}
	}
}
