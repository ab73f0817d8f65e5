// Package install registers fr's hooks, status line and skills with a harness, and takes them out again.
package install

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fr/cmd/internal/agent"
	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/textfile"
	"fr/state/safefs"
)

// maxFileSize is the limit for a harness's settings.
const maxFileSize = 1 << 20

// Action is what happens to a file.
type Action string

// Keep is for a file that stands where one of fr's would, and is someone else's.
const (
	Create Action = "create"
	Update Action = "update"
	Remove Action = "remove"
	Keep   Action = "keep"
)

// Change is one step of a plan.
type Change struct {
	Action Action `json:"action"`
	Path   string `json:"path"`

	content    string
	executable bool
}

// Plan is worked out whole before anything is written, so a refusal changes nothing.
type Plan struct {
	Changes []Change
	// KeptStatusLine means that one was set already.
	KeptStatusLine bool
	// NonStandardJSON is the settings file if it has comments or trailing commas, which a harness may not read.
	NonStandardJSON string

	// roots are the outermost folders that an install makes.
	roots []string
}

// optInFile is the least that makes a repository fr-enabled.
var optInFile = managedFile{text: "# This file turns on fr's guards for coding agents. `fr init` adds a profile to it.\nprofiles:\n", comment: "# %s"}

// Install plans to register all that the harness can use.
func (t Scope) Install() (Plan, error) {
	var plan Plan
	files, err := t.managedFiles()
	if err != nil {
		return plan, err
	}
	if t.Project != "" && !hasProfilesFile(t.Project) {
		files[filepath.Join(t.Project, profile.SettingsFile)] = optInFile
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		file := files[path]
		author, err := file.stateAt(path)
		if err != nil {
			return plan, err
		}
		if action, due := map[fileState]Action{absent: Create, outdated: Update, foreign: Keep}[author]; due {
			plan.Changes = append(plan.Changes, Change{action, path, file.withDigest(file.text), file.executable})
		}
	}
	err = t.editSettings(&plan, func(s settings) error {
		for _, r := range registrations(t.Harness) {
			if err := s.register(r); err != nil {
				return err
			}
		}
		document, isJSON := s.(*jsonSettings)
		if isJSON && !document.root.IsStandard() {
			plan.NonStandardJSON = document.path
		}
		if isJSON && t.Harness.StatusLine {
			plan.KeptStatusLine = t.inheritsStatusLine() || !document.setStatusLine()
		}
		return nil
	})
	return plan, err
}

// Uninstall plans to remove what Install added, unless it was edited since.
func (t Scope) Uninstall() (Plan, error) {
	plan := Plan{roots: []string{t.dir(), t.skillsRoot(), filepath.Join(t.Project, profile.Dir)}}
	err := t.editSettings(&plan, func(s settings) error { return s.unregister(registrations(t.Harness)) })
	if err != nil {
		return plan, err
	}
	files, err := t.managedFiles()
	if err != nil {
		return plan, err
	}
	othersNeedOptIn := slices.ContainsFunc(harness.All, func(h harness.Harness) bool {
		return h.Name != t.Harness.Name && Scope{h, t.Project}.Installed()
	})
	if path := filepath.Join(t.Project, profile.SettingsFile); t.Project != "" && !othersNeedOptIn {
		if author, _ := optInFile.stateAt(path); author != foreign {
			files[path] = optInFile
		}
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		author, err := files[path].stateAt(path)
		if err != nil {
			return plan, err
		}
		if action, due := map[fileState]Action{current: Remove, outdated: Remove, foreign: Keep}[author]; due {
			plan.Changes = append(plan.Changes, Change{Action: action, Path: path})
		}
	}
	return plan, nil
}

// Installed reports whether the target calls the edit gate, directly or through its script.
func (t Scope) Installed() bool {
	text, _ := textfile.Read(t.hooksFile(), maxFileSize) // a harness can't use one that is unreadable either
	return strings.Contains(text, string(agent.EditGate)) || strings.Contains(text, "fr-isolation-required")
}

// InstalledFor lists the harnesses that call fr in a checkout, through its settings or the user's.
func InstalledFor(checkout string) []harness.Harness {
	return slices.DeleteFunc(slices.Clone(harness.All), func(h harness.Harness) bool {
		return !Scope{h, checkout}.Installed() && !Scope{Harness: h}.Installed()
	})
}

func hasProfilesFile(checkout string) bool {
	return slices.ContainsFunc([]string{profile.SettingsFile, profile.OtherSettingsFile}, func(name string) bool {
		present, err := safefs.Exists(filepath.Join(checkout, name))
		return present || err != nil
	})
}

// inheritsStatusLine reports whether a project's status line would hide the user's own.
func (t Scope) inheritsStatusLine() bool {
	path := Scope{Harness: t.Harness}.hooksFile()
	text, err := textfile.Read(path, maxFileSize)
	if err != nil || t.Project == "" {
		return false
	}
	user, err := parseJSON(path, text)
	return err == nil && !user.setStatusLine()
}

// Apply carries out the plan. Each file is replaced atomically, and running it again finishes a plan that was cut short.
func (p Plan) Apply() error {
	for _, change := range p.Changes {
		var err error
		switch change.Action {
		case Create, Update:
			err = change.write()
		case Remove:
			err = p.remove(change.Path)
		case Keep:
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// write goes through a link, as to a repository of dotfiles, and keeps the file's mode.
func (c Change) write() error {
	path, err := filepath.Abs(c.Path)
	if err != nil {
		return err
	}
	path, mode := safefs.Destination("/", path), fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	} else if c.executable {
		mode = 0o755
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return safefs.WriteFile(path, []byte(c.content), mode)
}

// remove also takes the folders that it leaves empty.
func (p Plan) remove(path string) error {
	if err := safefs.RemoveFile(path); err != nil {
		return err
	}
	for _, root := range p.roots {
		for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
			_, inside := safefs.Within(root, dir)
			if removed := inside && syscall.Rmdir(dir) == nil; !removed {
				break
			}
		}
	}
	return nil
}
