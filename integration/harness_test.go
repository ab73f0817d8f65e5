package integration

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"
)

// hookEntry is an entry of a harness's settings: a command, or a group of them.
type hookEntry struct {
	Matcher, Command string
	Hooks            []hookEntry
}

// harnessEvent sends an event of session $SESSION to each command that the
// settings file $SETTINGS has for it, and prints what they print. The pairs are
// the tool's input, where \n is a line break; those that start with a dot, or
// all when there is no tool, are fields of the event itself. With
// exits=CODE, each command must exit with that code instead of 0.
func harnessEvent(ts *testscript.TestScript, args []string) {
	name, pairs, tool := args[0], args[1:], ""
	if len(pairs) > 0 && !strings.Contains(pairs[0], "=") {
		tool, pairs = pairs[0], pairs[1:]
	}
	input := map[string]string{}
	fields := map[string]string{"hook_event_name": name, "session_id": ts.Getenv("SESSION"), "cwd": ts.MkAbs("."), "tool_name": tool}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(strings.ReplaceAll(pair, `\n`, "\n"), "=")
		if field, own := strings.CutPrefix(key, "."); own || tool == "" {
			fields[field] = value
		} else {
			input[key] = value
		}
	}
	envelope, err := json.Marshal(fields)
	ts.Check(err)
	arguments, err := json.Marshal(input)
	ts.Check(err)
	event := fmt.Sprintf(`{"tool_input":%s,%s`, arguments, envelope[1:])

	var settings struct{ Hooks map[string][]hookEntry }
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(ts.Getenv("SETTINGS"))), &settings)) // JSON is YAML too
	var commands []string
	for _, entry := range settings.Hooks[name] {
		if entry.Matcher != "" && !regexp.MustCompile("^("+entry.Matcher+")$").MatchString(tool) {
			continue
		}
		for _, hook := range append(entry.Hooks, entry) {
			if hook.Command != "" {
				commands = append(commands, hook.Command)
			}
		}
	}
	if len(commands) == 0 {
		ts.Fatalf("no hook is registered for %s %s", name, tool)
	}
	const script = `event=$1 exits=$2; shift 2; for command; do
		status=0; printf %s "$event" | sh -c "$command" || status=$?; test $status = "${exits:-0}"
	done`
	ts.Check(sh(ts, script, append([]string{event, fields["exits"]}, commands...)...))
}
