package install

import (
	"cmp"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fr/cmd/internal/agent"
	"fr/cmd/internal/agent/harness"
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

var eventNames = map[harness.Harness]events{
	harness.Claude: {"PreToolUse", "PostToolUse", "SessionEnd", "WorktreeCreate", "WorktreeRemove"},
	harness.Codex:  {beforeTool: "PreToolUse", afterTool: "PostToolUse"},
	// on_session_end fires after each turn.
	harness.Hermes: {beforeTool: "pre_tool_call", afterTool: "post_tool_call", sessionEnd: "on_session_finalize"},
}

// registrations name fr without its folder, since a project's settings serve other machines too.
func registrations(h harness.Harness) (all []registration) {
	add := func(event string, hook agent.Hook, timeout int, tools []string) {
		command := "fr hook " + string(hook)
		if h != harness.Claude {
			command += " --harness " + string(h)
		}
		if event != "" {
			all = append(all, registration{event, strings.Join(tools, "|"), command, timeout})
		}
	}
	on, shell, skill := eventNames[h], h.ToolNames(harness.ShellTool), h.ToolNames(harness.SkillTool)
	if skill == nil {
		skill = shell
	}
	add(on.beforeTool, agent.EditGate, 10, h.ToolNames(harness.EditTool))
	add(on.beforeTool, agent.BashGuard, 10, shell)
	add(on.beforeTool, agent.PushGuard, 20, shell)
	add(on.afterTool, agent.Sentinel, 10, skill)
	add(on.afterTool, agent.SessionBind, 10, shell)
	add(on.sessionEnd, agent.SessionUnbind, 2, nil)
	add(on.worktreeCreate, agent.WorktreeCreate, 1800, nil) // it may have to build an image
	add(on.worktreeRemove, agent.WorktreeRemove, 300, nil)
	return all
}

// scripts are for settings that name the hooks as files.
var scripts = map[string]string{
	"hooks/fr-isolation-required":      "hook " + string(agent.EditGate),
	"hooks/fr-merged-pr-push-guard.sh": "hook " + string(agent.PushGuard),
	"hooks/fr-session-bind.sh":         "hook " + string(agent.SessionBind),
	"hooks/fr-session-unbind.sh":       "hook " + string(agent.SessionUnbind),
	"hooks/fr-worktree-create.sh":      "hook " + string(agent.WorktreeCreate),
	"hooks/fr-worktree-remove.sh":      "hook " + string(agent.WorktreeRemove),
	"scripts/fr-statusline-segment.sh": "statusline",
	"scripts/fr-statusline-claude.sh":  "statusline --format claude",
}

// Target is one harness's configuration, for a project or for the user.
type Target struct {
	Harness harness.Harness
	// Project is the top folder of a checkout, or "" for the user's configuration.
	Project string
}

// UserOnly reports whether a harness reads no configuration from a project.
func UserOnly(h harness.Harness) bool { return h == harness.Hermes }

// dir is the harness's own folder.
func (t Target) dir() string {
	name, home := "."+string(t.Harness), os.Getenv("HOME")
	if t.Project != "" && !UserOnly(t.Harness) {
		return filepath.Join(t.Project, name)
	}
	if t.Harness == harness.OpenCode {
		return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode")
	}
	variable := map[harness.Harness]string{harness.Claude: "CLAUDE_CONFIG_DIR", harness.Codex: "CODEX_HOME", harness.Hermes: "HERMES_HOME"}[t.Harness]
	return cmp.Or(os.Getenv(variable), filepath.Join(home, name))
}

// hooksFile is where the hooks are registered.
func (t Target) hooksFile() string {
	return filepath.Join(t.dir(), map[harness.Harness]string{
		harness.Claude: "settings.json", harness.Codex: "hooks.json", harness.Hermes: "config.yaml", harness.OpenCode: "plugins/fr.js",
	}[t.Harness])
}

// skillsRoot holds the folder of skills.
func (t Target) skillsRoot() string {
	if t.Harness == harness.Codex {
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
	if t.Harness == harness.Claude {
		for name, args := range scripts {
			files[filepath.Join(t.dir(), name)] = ownFile{text: "#!/bin/sh\nexec fr " + args + " \"$@\"\n", comment: "# %s", executable: true}
		}
	}
	if t.Harness == harness.OpenCode {
		text, err := embedded.ReadFile("files/opencode.js")
		files[t.hooksFile()] = ownFile{text: string(text), comment: "// %s"}
		return files, err
	}
	return files, nil
}
