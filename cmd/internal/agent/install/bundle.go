package install

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"fr/cmd/internal/agent/harness"
)

// Bundle is the hooks, skills and shell that `fr run` gives a harness for one run. They are laid out as a plugin.
type Bundle struct {
	Harness harness.Harness
	// Program is the path of fr.
	Program string
}

// Write makes the folder dir, with skills/, the shell, and the hooks in hooksFile, which is relative to dir. If hooksFile is "", it writes
// only the skills.
func (b Bundle) Write(dir, hooksFile string) error {
	files, err := skillFiles(dir)
	if err != nil {
		return err
	}
	var plan Plan
	if hooksFile != "" {
		files[filepath.Join(dir, harness.ShellName)] = shellFile(b.Harness, b.Program)
		text, err := b.hooks()
		if err != nil {
			return err
		}
		plan.Changes = append(plan.Changes, Change{Action: Create, Path: filepath.Join(dir, hooksFile), content: text})
	}
	for path, file := range files {
		plan.Changes = append(plan.Changes, Change{Create, path, file.text, file.executable})
	}
	return plan.Apply()
}

func (b Bundle) hooks() (string, error) {
	if b.Harness.HooksFormat == harness.PluginHooks {
		plugin, err := pluginFile(b.Harness, launching)
		return plugin.text, err
	}
	document, err := parseJSON("", "", b.Harness.HooksFormat)
	if err != nil {
		return "", err
	}
	for _, r := range registrations(b.Harness, launching, b.Program) {
		r.direct = b.Harness.Routing.Variable != "" // such a harness would start each hook through fr's shell, and so through two frs
		if err := document.register(r); err != nil {
			return "", err
		}
	}
	text, _ := document.result()
	return text, nil
}

// CodexOptions returns the hooks as options of Codex. The user's trust in them lasts while their text stays the same.
func (b Bundle) CodexOptions() (options []string) {
	groups, events := map[string]string{}, []string{}
	for _, r := range registrations(b.Harness, launching, b.Program) {
		if groups[r.event] == "" {
			events = append(events, r.event)
		}
		var matcher, onFailure string
		if r.matcher != "" {
			matcher = "matcher=" + tomlString(r.matcher) + ","
		}
		if r.blocks {
			onFailure = `,onFailure="block"`
		}
		groups[r.event] += fmt.Sprintf(`{%shooks=[{type="command",command=%s,timeout=%d%s}]},`,
			matcher, tomlString(r.command()), r.timeout, onFailure)
	}
	for _, event := range events {
		options = append(options, "-c", "hooks."+event+"=["+groups[event]+"]")
	}
	return options
}

func tomlString(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes, and in a form that TOML has too
	return string(quoted)
}
