// Package install adds fr's hooks, status line and skills to a harness's configuration, and removes them again.
package install

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fr/cmd/internal/agent"
	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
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

// Install returns the plan that adds every hook and file that the harness can use. With route, the harness also sends its agent's
// commands to the container. An install that did so goes on doing it.
func (sc Scope) Install(route bool) (Plan, error) {
	var plan Plan
	use, name := guarding, string(sc.Harness.Name)
	switch {
	case route && sc.Harness.Routing.Way == harness.NotRouted:
		return plan, refusal.New(refusal.Usage, "fr can't route the commands of %s", name).Then("leave out --route")
	case route && !sc.Harness.Routing.Installable:
		return plan, refusal.New(refusal.Usage, "%s's settings can route a command only in a way that hides it from your deny rules", name).
			Then("leave out --route, and start routed sessions with `fr run %s BRANCH`", name)
	case route || sc.Routes():
		use, plan.Routes = routing, true
	}
	addOptIn := sc.Project != "" && !hasProfilesFile(sc.Project)
	if err := sc.planFiles(&plan, use, addOptIn, map[fileState]Action{absent: Create, outdated: Update, foreign: Keep}); err != nil {
		return plan, err
	}
	setsShell := use == routing && sc.Harness.Routing.Variable != ""
	err := sc.planSettings(&plan, sc.hooksFile(), func(s settings) error {
		wanted := registrations(sc.Harness, use, "fr")
		for _, r := range wanted {
			if err := s.register(r); err != nil {
				return err
			}
		}
		if err := s.unregister(replacedBy(sc.Harness, wanted)); err != nil {
			return err
		}
		document, isJSON := s.(*jsonSettings)
		if !isJSON {
			return nil
		} else if !document.root.IsStandard() && sc.Harness.Name != harness.Gemini.Name {
			plan.NonStandardJSON = document.path
		}
		if sc.Harness.StatusLine {
			plan.KeptStatusLine = sc.inheritsStatusLine() || !document.setStatusLine()
		}
		if err := document.addItems(sc.listItems()); err != nil || !setsShell || sc.machineFile() != sc.hooksFile() {
			return err
		}
		return sc.setShell(s)
	})
	if err == nil && setsShell && sc.machineFile() != sc.hooksFile() {
		err = sc.planSettings(&plan, sc.machineFile(), sc.setShell)
	}
	if err == nil {
		err = sc.planWritableRoots(&plan, true)
	}
	return plan, err
}

func (sc Scope) setShell(s settings) error {
	path, err := filepath.Abs(sc.shellPath())
	if err != nil {
		return err
	}
	return s.(*jsonSettings).setShell(sc.Harness.Routing.Variable, path)
}

// Uninstall returns the plan that removes what Install added, except for files that were edited since.
func (sc Scope) Uninstall() (Plan, error) {
	plan := Plan{roots: []string{sc.dir(), sc.skillsRoot(), filepath.Join(sc.Project, profile.Dir)}}
	paths := []string{sc.hooksFile()}
	if sc.Harness.Routing.Variable != "" && sc.Routes() {
		paths = slices.Compact([]string{sc.machineFile(), sc.hooksFile()})
	}
	for _, path := range paths {
		err := sc.planSettings(&plan, path, func(s settings) error {
			document, isJSON := s.(*jsonSettings)
			if isJSON {
				document.unsetShell(sc.Harness.Routing.Variable)
			}
			if path != sc.hooksFile() {
				return nil
			} else if isJSON && sc.Installed() {
				document.removeItems(sc.listItems())
			}
			if isJSON {
				document.removeStatusLine()
			}
			return s.unregister(everRegistered(sc.Harness))
		})
		if err != nil {
			return plan, err
		}
	}
	if err := sc.planWritableRoots(&plan, false); err != nil {
		return plan, err
	}
	err := sc.planFiles(&plan, routing, sc.canRemoveOptIn(), map[fileState]Action{current: Remove, outdated: Remove, foreign: Keep})
	return plan, err
}

// canRemoveOptIn reports whether no other harness needs the project's profiles file, and nobody else wrote or edited it.
func (sc Scope) canRemoveOptIn() bool {
	usesOptIn := func(h harness.Harness) bool {
		return h.Name != sc.Harness.Name && Scope{Harness: h, Project: sc.Project}.Installed()
	}
	if sc.Project == "" || slices.ContainsFunc(harness.All, usesOptIn) {
		return false
	}
	state, _ := optInFile.stateAt(sc.optInPath()) // an unreadable file counts as foreign
	return state != foreign
}

// planFiles adds a change for each managed file whose state has an action. withOptIn includes optInFile among the files.
func (sc Scope) planFiles(plan *Plan, use purpose, withOptIn bool, actions map[fileState]Action) error {
	files, err := sc.managedFiles(use)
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

// Routes reports whether the scope's configuration was installed with routing.
func (sc Scope) Routes() bool {
	text, _ := textfile.Read(sc.hooksFile(), maxFileSize)
	return strings.Contains(text, pluginPurposes[routing]) || regexp.MustCompile(`fr hook before-command[^"]* --route`).MatchString(text)
}

// InstalledFor lists the harnesses that call fr in a checkout, through the project's settings or the user's.
func InstalledFor(checkout string) []harness.Harness {
	return slices.DeleteFunc(slices.Clone(harness.All), func(h harness.Harness) bool {
		return !Scope{Harness: h, Project: checkout}.Installed() && !Scope{Harness: h}.Installed()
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
	user, err := parseJSON(path, text, harness.JSONHooks)
	return err == nil && !user.setStatusLine() // this changes only the parsed copy
}
