package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// looseForms are negative checks that also pass when their command breaks.
var looseForms = []struct {
	pattern *regexp.Regexp
	instead string
}{
	{
		regexp.MustCompile(`(^\s*|^\[.*\] |['"\x60]|[;&|({]\s*|\b(if|then|else|do) +)! +[^- ]`),
		"! accepts any failure; use `exits CODE PROGRAM`, run the command and then `! stdout PATTERN`, or compare $? exactly",
	},
	{
		regexp.MustCompile(`(test|\[) -z \\?"?\$\(`),
		"test hides the command's failure; use `left=$(COMMAND); test -z \"$left\"`",
	},
	{
		regexp.MustCompile(`\| *(wc -l|grep -c[^)]*)\)"? (=|-eq) 0`),
		"the pipe hides the command's failure; write its output to a file, and count that",
	},
	{
		regexp.MustCompile(`\b(grep|find) [^;]*(\|\| *true|; *(true|exit 0))\b`),
		"the search's failure is dropped; use `exits 1 grep`, or let the search exit 0 and then `! stdout PATTERN`",
	},
	{
		regexp.MustCompile(`(&&|\bif grep [^;]*; then) exit 1($|['"]|; [^}])`),
		"any failure passes; use `status=0; COMMAND || status=$?; test $status = CODE`",
	},
}

var (
	// soundNegation is one of testscript's own checks, which run no program.
	soundNegation = regexp.MustCompile(`^(\[\S+\] )*! (stdout|stderr|ttyout|exists|grep|cmp|cmpenv) `)
	commentLine   = regexp.MustCompile(`^\s*(#|//)`)
)

// looseChecks describes each loose check in a scenario, a shell script or a Go file.
func looseChecks(name, text string) (found []string) {
	inScenario := filepath.Ext(name) == ".txtar"
	for i, line := range strings.Split(text, "\n") {
		if strings.HasPrefix(line, "-- ") { // In the files that follow, ! is the shell's.
			inScenario = false
		}
		if commentLine.MatchString(line) || inScenario && soundNegation.MatchString(line) {
			continue
		}
		for _, form := range looseForms {
			if form.pattern.MatchString(line) {
				found = append(found, fmt.Sprintf("%s:%d: %s", name, i+1, form.instead))
			}
		}
	}
	return found
}

func TestNoLooseChecks(t *testing.T) {
	scenarios := []string{"testdata/*/*.txtar", "testdata/full/*/*.txtar", "testdata/harnesses/*/*.txtar"}
	for _, pattern := range append(scenarios, "testdata/full/*.sh", "smoke/*", "*_test.go") {
		files, err := filepath.Glob(pattern)
		if err != nil || len(files) == 0 {
			t.Fatalf("found no %s: %v", pattern, err)
		}
		for _, file := range files {
			// The stored formats are never edited, and this file holds examples.
			if filepath.Dir(file) == "testdata/formats" || file == "loose_test.go" {
				continue
			}
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, problem := range looseChecks(file, string(text)) {
				t.Error(problem)
			}
		}
	}
}

func TestLooseChecksAreRecognized(t *testing.T) {
	for _, text := range []string{
		`! exec grep -R SECRET .`,
		`[linux] ! exec false`,
		`! sh 'grep SECRET file'`,
		`sh 'git log; ! git merge side'`,
		`eventually '! fr isolation exec -- ps | grep sleep'`,
		`fr isolation exec -- sh -c '! grep SECRET file'`,
		"-- check.sh --\n! grep SECRET file",
		`sh 'test -z "$(docker ps -aq)"'`,
		`sh 'test $(docker ps -aq | wc -l) = 0'`,
		`sh 'git ls-files -v | grep -v ^H; true'`,
		`sh 'find gone 2>/dev/null || true'`,
		`sh 'fr gate && exit 1; echo blocked'`,
		`sh 'if grep -q SECRET file; then exit 1; fi'`,
	} {
		place := fmt.Sprintf("a.txtar:%d: ", strings.Count(text, "\n")+1)
		if found := looseChecks("a.txtar", text); len(found) != 1 || !strings.HasPrefix(found[0], place) {
			t.Errorf("%s: got %q, want one finding at %s", text, found, place)
		}
	}
	const sound = `# ! exec is refused.
! grep SECRET file
[!linux] ! stdout .
exits 1 grep -R SECRET .
sh 'make || { tail log && exit 1; }'
sh 'test ! -e file; find . -name "*.go" ! -user ada; left=$(ls); test -z "$left"'
sh 'sleep 1 & wait $!; test "$(grep -c SECRET file)" = 0'`
	if found := looseChecks("a.txtar", sound); len(found) != 0 {
		t.Errorf("sound checks were refused: %q", found)
	}
}
