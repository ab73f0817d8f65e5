package readiness

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/textfile"
	"fr/state/safefs"
)

// GeminiTrustVariable names the file in which Gemini keeps the folders that the user trusts.
const GeminiTrustVariable = "GEMINI_CLI_TRUSTED_FOLDERS_PATH"

// GeminiTrustFile returns that file.
func GeminiTrustFile() string {
	return cmp.Or(os.Getenv(GeminiTrustVariable), filepath.Join(harness.Gemini.Dir(""), "trustedFolders.json"))
}

func (s Start) checkGemini() error {
	h := s.Harness
	files := settingsFiles{}.add(filepath.Join(h.Dir(""), h.HooksFile), filepath.Join(h.Dir(s.Dir), h.HooksFile),
		cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), "/etc/gemini-cli/settings.json"))
	if on := find[bool](files, "hooksConfig.enabled"); on.file != "" && !on.value {
		return s.hooksOff(on.file + " turns hooksConfig.enabled off").Then("remove that setting")
	}
	disabled := find[[]string](files, "hooksConfig.disabled")
	if slices.ContainsFunc(disabled.value, func(name string) bool { return strings.Contains(name, "fr hook") }) {
		return s.hooksOff(disabled.file + " lists one in hooksConfig.disabled").Then("remove it there")
	}
	if (!s.Launched || s.Unattended) && len(s.values("--skip-trust")) == 0 && !geminiTrusts(files, s.Dir) { // at a terminal, it asks
		return s.hooksOff("you have not trusted this folder").Then("start `gemini` in %s, and choose to trust it or its parent", s.Dir)
	} else if !s.Launched {
		return nil
	}
	switches := settingsFiles{}.add(filepath.Join(h.Dir(""), "extensions", "extension-enablement.json"))
	off := find[[]string](switches, "fr.overrides")
	if slices.ContainsFunc(off.value, func(rule string) bool { return strings.HasPrefix(rule, "!") }) {
		return s.hooksOff(off.file + " disables fr's extension").Then(`remove "fr" there`)
	}
	if chosen := s.values("-e --extensions"); len(chosen) > 0 && !slices.Contains(strings.Split(strings.Join(chosen, ","), ","), "fr") {
		return s.hooksOff("they are in an extension that your arguments leave out").Then("add: --extensions fr")
	} else if allowed := find[[]string](files, "security.allowedExtensions"); len(allowed.value) > 0 {
		return s.hooksOff(allowed.file + " allows only certain extensions").Then("remove security.allowedExtensions there")
	}
	sandboxed := len(s.values("-s --sandbox")) > 0 || isOn("GEMINI_SANDBOX") ||
		find[bool](files, "security.toolSandboxing").value ||
		!slices.Contains([]string{"", "false"}, string(find[json.RawMessage](files, "tools.sandbox").value))
	if s.Routed && sandboxed {
		return s.notRouted("its sandbox is on, from which no container can be reached").
			Then("fr does not turn it off; see --sandbox, GEMINI_SANDBOX, tools.sandbox and security.toolSandboxing")
	}
	return nil
}

// geminiTrusts applies the user's rule for the longest path that covers a folder.
func geminiTrusts(files settingsFiles, dir string) (trusted bool) {
	if forced := os.Getenv("GEMINI_CLI_TRUST_WORKSPACE"); forced == "true" || forced == "false" {
		return forced == "true"
	} else if asks := find[bool](files, "security.folderTrust.enabled"); asks.file != "" && !asks.value {
		return true
	}
	var rules map[string]string
	text, _ := textfile.Read(GeminiTrustFile(), maxSettingsSize)
	_ = json.Unmarshal([]byte(text), &rules) // without usable rules, no folder is trusted
	longest := 0
	for path, level := range rules {
		covered := path
		if level == "TRUST_PARENT" {
			covered = filepath.Dir(path)
		}
		if _, inside := safefs.Within(safefs.RealPath(covered), dir); inside && len(path) > longest {
			longest, trusted = len(path), level != "DO_NOT_TRUST"
		}
	}
	return trusted
}
