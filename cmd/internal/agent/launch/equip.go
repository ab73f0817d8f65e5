package launch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"fr/cmd/internal/agent/codex"
	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/install"
	"fr/cmd/internal/agent/readiness"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/textfile"
	"fr/state"
	"fr/state/safefs"
)

// equip has, for each harness, the function that gives it the bundle.
var equip = map[harness.Name]func(*start) error{
	harness.Claude.Name: equipClaude, harness.Codex.Name: equipCodex, harness.Copilot.Name: equipCopilot,
	harness.Gemini.Name: equipGemini, harness.OpenCode.Name: equipOpenCode,
}

const manifest = `{"name": "fr", "version": "1.0.0"}` + "\n"

// writePlugin writes the bundle with a manifest, and returns the path of its shell.
func (s *start) writePlugin(dir, manifestFile, hooksFile string) (shell string, _ error) {
	if err := s.bundle.Write(dir, hooksFile); err != nil {
		return "", err
	}
	return filepath.Join(dir, harness.ShellName), safefs.WriteFile(filepath.Join(dir, manifestFile), []byte(manifest), 0o600)
}

func (s *start) equipWithPluginDir(manifestFile, hooksFile string) error {
	dir := filepath.Join(s.dir, "plugin")
	shell, err := s.writePlugin(dir, manifestFile, hooksFile)
	if s.options = []string{"--plugin-dir", dir}; s.isRouted() {
		s.env = s.env.With(s.Harness.Routing.Variable + "=" + shell)
	}
	return err
}

func equipClaude(s *start) error {
	return s.equipWithPluginDir(".claude-plugin/plugin.json", "hooks/hooks.json")
}

func equipCopilot(s *start) error { return s.equipWithPluginDir("plugin.json", "hooks.json") }

// codexRoot is the file that makes fr's cache the top of Codex's project.
const codexRoot = ".fr-codex-root"

// equipCodex gives hooks as arguments. Codex takes rules and skills only from files, in the user's folder or in one between the top of
// the project and the current one, so the project is made to start at fr's cache.
func equipCodex(s *start) error {
	cache := s.Project.Home.Cache
	s.options = append([]string{"--enable", "hooks"}, s.bundle.CodexOptions()...)
	if _, inCache := safefs.Within(cache, s.Record.Worktree); !inCache {
		if s.isRouted() && !(install.Scope{Harness: s.Harness}).Routes() {
			return refusal.New(refusal.NotRouted, "fr can give codex its rule for routed commands only in a worktree under %s", cache).
				Then("run `fr agent install codex --route` once, which adds the rule to your own")
		}
		return nil
	}
	s.options = append(s.options, "-c", fmt.Sprintf("project_root_markers=[%q]", codexRoot))
	rules := filepath.Join(s.Harness.Dir(cache), "rules", "fr-"+state.Digest(s.bundle.Program)[:12]+".rules")
	return errors.Join(
		s.bundle.Write(filepath.Join(cache, s.Harness.SkillsParent), ""),
		safefs.WriteFile(rules, []byte(codex.RouteRules(s.bundle.Program)), 0o600),
		safefs.WriteFile(filepath.Join(cache, codexRoot), nil, 0o600),
	)
}

// equipGemini adds an extension to an overlay of the user's folder, since nothing else adds hooks for one run. It has no setting for its
// shell, and takes the first bash on PATH.
func equipGemini(s *start) error {
	overlay := filepath.Join(s.dir, overlayFolder)
	if err := makeOverlay(overlay, s.Harness.Dir("")); err != nil {
		return err
	}
	shell, err := s.writePlugin(filepath.Join(overlay, ".gemini", extensionsFolder, "fr"), "gemini-extension.json", "hooks/hooks.json")
	s.env = s.env.With(s.Harness.HomeVariable+"="+overlay, readiness.GeminiTrustVariable+"="+readiness.GeminiTrustFile())
	if err != nil || !s.isRouted() {
		return err
	}
	return s.putOnPath("shell", s.Harness.Routing.OnPath, shell)
}

// equipOpenCode sets the shell here as well as in the plugin, so that commands are routed even if the plugin does not load.
func equipOpenCode(s *start) error {
	const variable = "OPENCODE_CONFIG_CONTENT"
	dir := filepath.Join(s.dir, "plugin")
	if err := s.bundle.Write(dir, s.Harness.HooksFile); err != nil {
		return err
	}
	given, err := textfile.ParseJSONC(variable, cmp.Or(os.Getenv(variable), "{}"))
	if err != nil {
		return err
	}
	given.Standardize()
	var users struct{ Plugin []json.RawMessage }
	settings := map[string]json.RawMessage{}
	if err := cmp.Or(json.Unmarshal(given.Pack(), &users), json.Unmarshal(given.Pack(), &settings)); err != nil || settings == nil {
		return refusal.New(refusal.BadFile, "%s is not an object of OpenCode's settings", variable).Then("correct it, or unset it")
	}
	plugin := url.URL{Scheme: "file", Path: filepath.Join(dir, s.Harness.HooksFile)}
	settings["plugin"] = encode(append(users.Plugin, encode(plugin.String())))
	settings["shell"] = encode(filepath.Join(dir, harness.ShellName))
	s.env = s.env.With(variable + "=" + string(encode(settings)))
	return nil
}

func encode[T string | []json.RawMessage | map[string]json.RawMessage](value T) json.RawMessage {
	encoded, _ := json.Marshal(value) // all of these encode
	return encoded
}
