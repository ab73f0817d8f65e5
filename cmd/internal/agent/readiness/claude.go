package readiness

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/refusal"
)

func (s Start) checkClaude() error {
	if err := s.refuseSwitches("--bare --safe-mode", "CLAUDE_CODE_SIMPLE CLAUDE_CODE_SAFE_MODE"); err != nil {
		return err
	}
	if len(s.values("--worktree -w")) > 0 {
		return refusal.New(refusal.Usage, "--worktree would take claude out of this workspace").
			Then("leave it out, and name the branch to fr")
	}
	h := s.Harness
	files := settingsFiles{}.add(filepath.Join(h.Dir(""), h.HooksFile), filepath.Join(h.Dir(s.Dir), h.HooksFile),
		filepath.Join(h.Dir(s.Base), "settings.local.json"), filepath.Join(h.Dir(s.Dir), "settings.local.json"))
	for _, file := range files {
		if !s.Launched && strings.Contains(file.text, "fr hook") && !json.Valid([]byte(file.text)) {
			return s.hooksOff(file.name + " is not standard JSON").Then("remove its comments and trailing commas")
		}
	}
	for _, given := range s.values("--settings") {
		if files = files.add(given); strings.HasPrefix(given, "{") {
			files = append(files, settingsFile{"--settings", given})
		}
	}
	files = files.add("/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json")
	for _, key := range []string{"disableAllHooks", "allowManagedHooksOnly"} {
		if off := find[bool](files, key); off.value {
			return s.hooksOff(off.file + " sets " + key).Then("remove that setting")
		}
	}
	if !s.Routed {
		return nil
	}
	variable := h.Routing.Variable
	prefix := find[string](files, "env."+variable)
	if prefix.file == "" {
		prefix = setting[string]{os.Getenv(variable), "the environment"}
	}
	isOwn := filepath.Base(prefix.value) == harness.ShellName
	if !isOwn && s.Launched && (prefix.value != "" || filepath.IsAbs(prefix.file)) {
		return s.notRouted(prefix.file + " sets " + variable + ", which fr needs").Then("remove it there")
	} else if !isOwn && !s.Launched {
		return s.notRouted(variable+" does not name fr's shell").Then("run `fr agent install %s --route` on this machine", h.Name)
	} else if _, err := os.Stat(prefix.value); err != nil && !s.Launched { // Claude starts each hook with it
		return s.hooksOff("fr's shell is no longer at "+prefix.value).Then("repeat your `fr agent install %s --route`", h.Name)
	}
	if sandbox := find[bool](files, "sandbox.enabled"); sandbox.value {
		return s.notRouted(sandbox.file+" turns its sandbox on, from which no container can be reached").
			Then("fr does not turn it off; to do so, %s",
				s.remedy(`--settings '{"sandbox":{"enabled":false}}'`, "sandbox.enabled to false"))
	}
	return nil
}
