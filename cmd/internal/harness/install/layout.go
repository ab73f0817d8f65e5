package install

import (
	"cmp"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fr/cmd/internal/harness"
	"fr/cmd/internal/harness/protocol"
)

//go:embed files
var embedded embed.FS

const statusCommand = "fr statusline --format claude"

// registration has a harness call a hook.
type registration struct {
	event, matcher, command string
	// timeout is in seconds.
	timeout int
}

// events is what a harness calls the moments at which it runs hooks; "" where it has none.
type events struct{ beforeTool, afterTool, sessionEnd, worktreeCreate, worktreeRemove string }

var eventNames = map[protocol.Harness]events{
	protocol.Claude: {"PreToolUse", "PostToolUse", "SessionEnd", "WorktreeCreate", "WorktreeRemove"},
	protocol.Codex:  {beforeTool: "PreToolUse", afterTool: "PostToolUse"},
	// on_session_end fires after each turn.
	protocol.Hermes: {beforeTool: "pre_tool_call", afterTool: "post_tool_call", sessionEnd: "on_session_finalize"},
}

// registrations name fr without its folder, since a project's settings serve other machines too.
func registrations(h protocol.Harness) (all []registration) {
	add := func(event string, hook harness.Hook, timeout int, tools []string) {
		command := "fr hook " + string(hook)
		if h != protocol.Claude {
			command += " --harness " + string(h)
		}
		if event != "" {
			all = append(all, registration{event, strings.Join(tools, "|"), command, timeout})
		}
	}
	on, shell, skill := eventNames[h], h.ToolNames(protocol.ShellTool), h.ToolNames(protocol.SkillTool)
	if skill == nil {
		skill = shell
	}
	add(on.beforeTool, harness.EditGate, 10, h.ToolNames(protocol.EditTool))
	add(on.beforeTool, harness.BashGuard, 10, shell)
	add(on.beforeTool, harness.PushGuard, 20, shell)
	add(on.afterTool, harness.Sentinel, 10, skill)
	add(on.afterTool, harness.SessionBind, 10, shell)
	add(on.sessionEnd, harness.SessionUnbind, 2, nil)
	add(on.worktreeCreate, harness.WorktreeCreate, 1800, nil) // it may have to build an image
	add(on.worktreeRemove, harness.WorktreeRemove, 300, nil)
	return all
}

// scripts are for settings that name the hooks as files.
var scripts = map[string]string{
	"hooks/fr-isolation-required":      "hook " + string(harness.EditGate),
	"hooks/fr-merged-pr-push-guard.sh": "hook " + string(harness.PushGuard),
	"hooks/fr-session-bind.sh":         "hook " + string(harness.SessionBind),
	"hooks/fr-session-unbind.sh":       "hook " + string(harness.SessionUnbind),
	"hooks/fr-worktree-create.sh":      "hook " + string(harness.WorktreeCreate),
	"hooks/fr-worktree-remove.sh":      "hook " + string(harness.WorktreeRemove),
	"scripts/fr-statusline-segment.sh": "statusline",
	"scripts/fr-statusline-claude.sh":  "statusline --format claude",
}

// Target is one harness's configuration, for a project or for the user.
type Target struct {
	Harness protocol.Harness
	// Project is the top folder of a checkout, or "" for the user's configuration.
	Project string
}

// UserOnly reports whether a harness reads no configuration from a project.
func UserOnly(h protocol.Harness) bool { return h == protocol.Hermes }

// dir is the harness's own folder.
func (t Target) dir() string {
	name, home := "."+string(t.Harness), os.Getenv("HOME")
	if t.Project != "" && !UserOnly(t.Harness) {
		return filepath.Join(t.Project, name)
	}
	if t.Harness == protocol.OpenCode {
		return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode")
	}
	variable := map[protocol.Harness]string{protocol.Claude: "CLAUDE_CONFIG_DIR", protocol.Codex: "CODEX_HOME", protocol.Hermes: "HERMES_HOME"}[t.Harness]
	return cmp.Or(os.Getenv(variable), filepath.Join(home, name))
}

// hooksFile is where the hooks are registered.
func (t Target) hooksFile() string {
	return filepath.Join(t.dir(), map[protocol.Harness]string{
		protocol.Claude: "settings.json", protocol.Codex: "hooks.json", protocol.Hermes: "config.yaml", protocol.OpenCode: "plugins/fr.js",
	}[t.Harness])
}

// skillsRoot holds the folder of skills.
func (t Target) skillsRoot() string {
	if t.Harness == protocol.Codex {
		return filepath.Join(cmp.Or(t.Project, os.Getenv("HOME")), ".agents")
	}
	return t.dir()
}

// files are those that fr writes whole, by their paths.
func (t Target) files() (map[string]ownFile, error) {
	skills := filepath.Join(t.skillsRoot(), "skills")
	files := map[string]ownFile{}
	names, err := fs.Glob(embedded, "files/skills/*.md")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		text, err := embedded.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files[filepath.Join(skills, strings.TrimSuffix(filepath.Base(name), ".md"), "SKILL.md")] = ownFile{text: string(text), comment: "<!-- %s -->"}
	}
	if t.Harness == protocol.Claude {
		for name, args := range scripts {
			files[filepath.Join(t.dir(), name)] = ownFile{text: "#!/bin/sh\nexec fr " + args + " \"$@\"\n", comment: "# %s", executable: true}
		}
	}
	if t.Harness == protocol.OpenCode {
		text, err := embedded.ReadFile("files/opencode.js")
		files[t.hooksFile()] = ownFile{text: string(text), comment: "// %s"}
		return files, err
	}
	return files, nil
}
