// Package install adds fr's hooks, status line and skills to a harness's configuration, and removes them again.
package install

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/agent"
	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/textfile"
	"fr/state/safefs"
)

// maxFileSize is the size limit of the files that an install reads.
const maxFileSize = 1 << 20

// optInFile is the smallest profiles file, which opts a repository in to fr's guards.
var optInFile = managedFile{
	text:    "# This file turns on fr's guards for coding agents. `fr init` adds a profile to it.\nprofiles:\n",
	comment: "# %s",
}

// Install returns the plan that adds every hook and file that the harness can use.
func (sc Scope) Install() (Plan, error) {
	var plan Plan
	addOptIn := sc.Project != "" && !hasProfilesFile(sc.Project)
	if err := sc.planFiles(&plan, addOptIn, map[fileState]Action{absent: Create, outdated: Update, foreign: Keep}); err != nil {
		return plan, err
	}
	err := sc.planSettings(&plan, func(s settings) error {
		for _, r := range registrations(sc.Harness) {
			if err := s.register(r); err != nil {
				return err
			}
		}
		document, isJSON := s.(*jsonSettings)
		if isJSON && !document.root.IsStandard() {
			plan.NonStandardJSON = document.path
		}
		if isJSON && sc.Harness.StatusLine {
			plan.KeptStatusLine = sc.inheritsStatusLine() || !document.setStatusLine()
		}
		return nil
	})
	return plan, err
}

// Uninstall returns the plan that removes what Install added, except for files that were edited since.
func (sc Scope) Uninstall() (Plan, error) {
	plan := Plan{roots: []string{sc.dir(), sc.skillsRoot(), filepath.Join(sc.Project, profile.Dir)}}
	err := sc.planSettings(&plan, func(s settings) error { return s.unregister(registrations(sc.Harness)) })
	if err == nil {
		err = sc.planFiles(&plan, sc.canRemoveOptIn(), map[fileState]Action{current: Remove, outdated: Remove, foreign: Keep})
	}
	return plan, err
}

// canRemoveOptIn reports whether no other harness needs the project's profiles file, and nobody else wrote or edited it.
func (sc Scope) canRemoveOptIn() bool {
	usesOptIn := func(h harness.Harness) bool { return h.Name != sc.Harness.Name && Scope{h, sc.Project}.Installed() }
	if sc.Project == "" || slices.ContainsFunc(harness.All, usesOptIn) {
		return false
	}
	state, _ := optInFile.stateAt(sc.optInPath()) // an unreadable file counts as foreign
	return state != foreign
}

// planFiles adds a change for each managed file whose state has an action. withOptIn includes optInFile among the files.
func (sc Scope) planFiles(plan *Plan, withOptIn bool, actions map[fileState]Action) error {
	files, err := sc.managedFiles()
	if err != nil {
		return err
	}
	if withOptIn {
		files[sc.optInPath()] = optInFile
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		file := files[path]
		state, err := file.stateAt(path)
		if err != nil {
			return err
		}
		if action := actions[state]; action != "" {
			plan.Changes = append(plan.Changes, Change{action, path, file.withDigest(file.text), file.executable})
		}
	}
	return nil
}

// Installed reports whether the scope's configuration calls the edit-gate hook, directly or through its script.
func (sc Scope) Installed() bool {
	text, _ := textfile.Read(sc.hooksFile(), maxFileSize) // if fr can't read the file, the harness can't use it either
	return strings.Contains(text, string(agent.EditGate)) || strings.Contains(text, "fr-isolation-required")
}

// InstalledFor lists the harnesses that call fr in a checkout, through the project's settings or the user's.
func InstalledFor(checkout string) []harness.Harness {
	return slices.DeleteFunc(slices.Clone(harness.All), func(h harness.Harness) bool {
		return !Scope{h, checkout}.Installed() && !Scope{Harness: h}.Installed()
	})
}

// hasProfilesFile also reports true when it can't tell, so that no existing file is replaced.
func hasProfilesFile(checkout string) bool {
	return slices.ContainsFunc([]string{profile.SettingsFile, profile.OtherSettingsFile}, func(name string) bool {
		present, err := safefs.Exists(filepath.Join(checkout, name))
		return present || err != nil
	})
}

// inheritsStatusLine reports whether the scope is a project in which fr's status line would override the user's own.
func (sc Scope) inheritsStatusLine() bool {
	path := Scope{Harness: sc.Harness}.hooksFile()
	text, err := textfile.Read(path, maxFileSize)
	if err != nil || sc.Project == "" {
		return false
	}
	user, err := parseJSON(path, text)
	return err == nil && !user.setStatusLine() // this changes only the parsed copy
}
