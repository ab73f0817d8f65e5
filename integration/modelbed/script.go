package modelbed

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
)

const scriptSuffix = ".steps"

type verb string

// A script has one step on each line, apart from empty lines and those that begin with #.
const (
	shell        verb = "shell"         // COMMAND
	shellTimeout verb = "shell-timeout" // SECONDS COMMAND
	shellIn      verb = "shell-in"      // DIR COMMAND
	background   verb = "background"    // COMMAND
	writeFile    verb = "write"         // PATH TEXT, to which a newline is added
	readFile     verb = "read"          // PATH
	rawTool      verb = "tool"          // NAME JSON, where a string is the input of a free-form tool
)

type step struct {
	verb    verb
	command string
	seconds int
	path    string
	content string
	raw     *call
}

var variable = regexp.MustCompile(`\$\{\w+\}`)

func readScript(path string, getenv func(string) string) ([]step, error) {
	script, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// A name without a value is left for the shell.
	expand := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(name string) string { return cmp.Or(getenv(name[2:len(name)-1]), name) })
	}
	var steps []step
	for i, line := range strings.Split(string(script), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		parsed, err := parseStep(line, expand)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		steps = append(steps, parsed)
	}
	return steps, nil
}

func parseStep(line string, expand func(string) string) (step, error) {
	name, all, _ := strings.Cut(line, " ")
	first, rest, _ := strings.Cut(all, " ")
	all, first, rest = expand(all), expand(first), expand(rest)
	s, last := step{verb: verb(name)}, rest
	var err error
	switch s.verb {
	case shell, background:
		s.command, last = all, all
	case shellTimeout:
		s.command = rest
		s.seconds, err = strconv.Atoi(first)
	case shellIn:
		s.path, s.command = first, rest
	case writeFile:
		s.path, s.content = first, rest+"\n"
	case readFile:
		s.path, last = all, all
	case rawTool:
		s.raw, err = parseCall(first, rest)
	default:
		return s, fmt.Errorf("unknown step %q", name)
	}
	if last == "" {
		return s, fmt.Errorf("%s lacks an argument", name)
	}
	return s, err
}

func parseCall(tool, input string) (*call, error) {
	if strings.HasPrefix(input, `"`) {
		free := &call{tool: tool, freeForm: true}
		return free, json.Unmarshal([]byte(input), &free.input)
	}
	return &call{tool: tool, input: input}, json.Unmarshal([]byte(input), new(object))
}
