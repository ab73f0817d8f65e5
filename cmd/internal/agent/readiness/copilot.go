package readiness

import (
	"path/filepath"
	"slices"

	"fr/state/safefs"
)

func (s Start) checkCopilot() error {
	var files settingsFiles
	user := settingsFiles{}.add(filepath.Join(s.Harness.Dir(""), "config.json"), filepath.Join(s.Harness.Dir(""), "settings.json"))
	if !s.Launched { // a plugin's hooks run in spite of the user's own setting
		files = slices.Clone(user)
	}
	for _, name := range []string{"settings.json", "settings.local.json"} {
		files = files.add(filepath.Join(s.Dir, ".claude", name), filepath.Join(s.Dir, ".github", "copilot", name))
	}
	if off := find[bool](files, "disableAllHooks"); off.value {
		return s.hooksOff(off.file + " sets disableAllHooks").Then("remove that setting")
	}
	holdsDir := func(folder string) bool { _, inside := safefs.Within(safefs.RealPath(folder), s.Dir); return inside }
	if !s.Launched && !s.ForUser && !slices.ContainsFunc(find[[]string](user, "trustedFolders").value, holdsDir) {
		return s.hooksOff("you have not trusted this folder").Then("start `copilot` in %s, and have it remember your trust", s.Dir)
	}
	return nil
}
