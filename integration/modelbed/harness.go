package modelbed

import (
	"errors"
	"path/filepath"
	"strings"
)

// Key is the made-up API key that each harness is given.
const Key = "made-up-key-of-the-bed"

const modelName = "scripted"

// Harnesses are those that the bed can drive.
var Harnesses = []*Harness{&claude, &codex, &opencode, &gemini, &copilot}

// Harness knows one harness's settings and tools.
type Harness struct {
	Name string
	// settings are those of a user who has set the harness up for the server at url, and trusts the folder work.
	settings func(url, work string) (Settings, error)
	// deny adds the user's rule against running a program.
	deny func(home, program string) (arguments string, err error)
	// begin returns the first call of a step.
	begin func(s step) *call
	// follow, if set, returns the call that a step still needs after those results, or nil.
	follow func(s step, results []string) *call
}

// Settings are what a user's harness runs with.
type Settings struct {
	Env map[string]string
	// Headless starts a conversation that may edit and run commands, and Resume continues the last one. A prompt follows either.
	Headless, Resume string

	files map[string]string // by path in the home folder
}

// Configure writes the harness's files in a home folder, and returns the rest of its settings.
func (s *Server) Configure(home string) (Settings, error) {
	settings, err := s.harness.settings(s.http.URL, s.dir)
	for path, content := range settings.files {
		err = errors.Join(err, put(filepath.Join(home, path), content))
	}
	return settings, err
}

// Deny forbids a program, in the way that a user would. A harness that takes such a rule only as arguments returns them.
func (s *Server) Deny(home, program string) (arguments string, err error) {
	return s.harness.deny(home, program)
}

// replay hands out the results so far to the steps that caused them, and returns the call that is due.
func (h *Harness) replay(steps []step, results []string) (due *call, byStep [][]string) {
	for _, s := range steps {
		if due = s.raw; due == nil {
			due = h.begin(s)
		}
		taken := 0
		for due != nil && taken < len(results) {
			due, taken = nil, taken+1
			if h.follow != nil {
				due = h.follow(s, results[:taken])
			}
		}
		if taken > 0 {
			byStep, results = append(byStep, results[:taken]), results[taken:]
		}
		if due != nil {
			break
		}
	}
	return due, byStep
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// afterCd is a shell-in step for a tool that has no parameter for the folder.
func afterCd(s step) string { return "cd " + quote(s.path) + " && " + s.command }
