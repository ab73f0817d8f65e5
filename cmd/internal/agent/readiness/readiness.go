// Package readiness finds out whether a harness will really run fr's hooks. A harness that skips them seldom says so.
package readiness

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/textfile"
)

const maxSettingsSize = 1 << 20

// Start describes a start of a harness.
type Start struct {
	Harness harness.Harness
	// Dir is the top of the checkout in which it starts, and Base that of the repository's base checkout.
	Dir, Base string
	// Args are the user's arguments.
	Args []string
	// Launched means that `fr run` supplies the hooks. Otherwise they are installed, and for the user if ForUser is set.
	Launched, ForUser bool
	// Routed means that commands are to run in the container.
	Routed bool
	// Unattended means that there is no terminal at which the harness could ask for the user's trust.
	Unattended bool
	// Options are the arguments with which `fr run` gives Codex its hooks. Review is the command that lets the user trust them.
	Options []string
	Review  string
}

// Check returns a refusal if something would keep the hooks, or the routing, from working.
func (s Start) Check(ctx context.Context) error {
	switch s.Harness.Name {
	case harness.Claude.Name:
		return s.checkClaude()
	case harness.Codex.Name:
		return s.checkCodex(ctx)
	case harness.Copilot.Name:
		return s.checkCopilot()
	case harness.Gemini.Name:
		return s.checkGemini()
	case harness.OpenCode.Name:
		return s.refuseSwitches("--pure", "OPENCODE_PURE")
	}
	return refusal.New(refusal.HooksOff, "%s runs a hook only once you have approved it, and fr can't tell if you have", s.Harness.Name).
		Then("approve each hook when %s asks", s.Harness.Name)
}

func (s Start) hooksOff(cause string) *refusal.Error {
	return refusal.New(refusal.HooksOff, "%s would not run fr's hooks, because %s", s.Harness.Name, cause)
}

func (s Start) notRouted(cause string) *refusal.Error {
	return refusal.New(refusal.NotRouted, "%s's commands can't be routed to the container, because %s", s.Harness.Name, cause)
}

// remedy says how to change a setting: with arguments after `fr run`, and otherwise in the harness's own files.
func (s Start) remedy(arguments, setting string) string {
	if s.Launched {
		return "add: -- " + arguments
	}
	return "set " + setting
}

// values returns what the user's arguments give for any of the space-separated flags. A flag without a value gives the next argument.
func (s Start) values(flags string) (values []string) {
	for i, arg := range s.Args {
		if arg == "--" {
			break
		}
		name, value, attached := strings.Cut(arg, "=")
		if !slices.Contains(strings.Fields(flags), name) {
			continue
		} else if !attached && i+1 < len(s.Args) {
			value = s.Args[i+1]
		}
		values = append(values, value)
	}
	return values
}

// refuseSwitches refuses any of the space-separated flags and environment variables.
func (s Start) refuseSwitches(flags, variables string) error {
	for flag := range strings.FieldsSeq(flags) {
		if len(s.values(flag)) > 0 {
			return s.hooksOff("of " + flag).Then("leave that out")
		}
	}
	for variable := range strings.FieldsSeq(variables) {
		if isOn(variable) {
			return s.hooksOff(variable + " is set").Then("unset it")
		}
	}
	return nil
}

// setting is a value, with the file that it comes from. Its zero value means that no file sets it.
type setting[T any] struct {
	value T
	file  string
}

// settingsFiles are the texts of JSON files that a harness merges, with the one that wins last.
type settingsFiles []settingsFile

type settingsFile struct{ name, text string }

// add passes over a file that can't be read, as the harness does.
func (f settingsFiles) add(paths ...string) settingsFiles {
	for _, path := range paths {
		if text, err := textfile.Read(path, maxSettingsSize); err == nil {
			f = append(f, settingsFile{path, text})
		}
	}
	return f
}

// find returns the value at a path of keys that are joined by dots.
func find[T any](files settingsFiles, keys string) (found setting[T]) {
	for _, file := range files {
		root, err := textfile.ParseJSONC(file.name, file.text)
		if err != nil {
			continue
		}
		root.Standardize()
		var value *T
		member := root.Find("/" + strings.ReplaceAll(keys, ".", "/"))
		if member != nil && json.Unmarshal(member.Pack(), &value) == nil && value != nil {
			found = setting[T]{*value, file.name}
		}
	}
	return found
}

// isOn reports whether an environment variable turns its switch on.
func isOn(variable string) bool {
	return !slices.Contains([]string{"", "0", "false"}, os.Getenv(variable))
}
