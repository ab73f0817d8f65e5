package container

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"fr/cmd/internal/container/template"
	"fr/devc"
	"fr/runner"
)

// This file runs the profiles file's setup as a create command, so that a warm profile has an install to keep.

// ranSetup is a setup, and the files of the warm key as it found them.
type ranSetup struct {
	Command string       `json:"command"`
	Files   template.Key `json:"files"`
}

func (c Container) describeSetup(command string, patterns []string) (_ *ranSetup, err error) {
	ran := &ranSetup{Command: strings.TrimSpace(command), Files: template.Key{}}
	for _, pattern := range patterns {
		_, readErr := ran.Files.AddFiles(c.Worktree.Dir, pattern)
		err = errors.Join(err, readErr)
	}
	return ran, err
}

// adoptSetup makes the setup the create command of a warm profile that has none.
func (p *plan) adoptSetup() (err error) {
	setup := p.profile.Setup
	if !p.profile.Warm.IsOn() || setup == "" || devc.HasCreateCommands([]devc.Object{p.override}) {
		return nil
	}
	// The devcontainer CLI would put the host's variables in place of ${localEnv:…}, and nobody has approved that for this text.
	if strings.Contains(setup, "${") {
		setup = "eval " + strings.ReplaceAll(runner.Quote(setup), "${", "$''{")
	}
	devc.Set(p.override, "postCreateCommand", setup)
	if p.from == nil { // a fork's install may be older than its files
		p.state.Setup, err = p.describeSetup(p.profile.Setup, p.profile.Warm.Key)
	}
	return err
}

// HasRunSetup reports whether the container was made with that setup, on the same files of the warm key as the worktree has now.
func (c Container) HasRunSetup(command string) bool {
	saved, err := c.loadState()
	if err != nil || saved.Setup == nil || saved.Phase == creating {
		return false
	}
	now, err := c.describeSetup(command, slices.Collect(maps.Keys(saved.Setup.Files)))
	return err == nil && now.Command == saved.Setup.Command && maps.Equal(now.Files, saved.Setup.Files)
}
