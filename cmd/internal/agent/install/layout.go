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
	"fr/cmd/internal/profile"
)

//go:embed files
var embedded embed.FS

const statusLineCommand = "fr statusline --format claude"

// registration is an entry in a harness's settings that runs one of fr's hooks at an event.
type registration struct {
	event, matcher, command string
	// timeout is in seconds.
	timeout int
}

// registrations lists the entries for a harness. Their commands find fr on PATH, because a project's settings are shared
// with other machines.
func registrations(h harness.Harness) (all []registration) {
	add := func(event string, hook agent.Hook, timeout int, tools []string) {
		command := "fr hook " + string(hook)
		if h.Name != harness.Default.Name {
			command += " --harness " + string(h.Name)
		}
		if event != "" {
			all = append(all, registration{event, strings.Join(tools, "|"), command, timeout})
		}
	}
	on, shell, skill := h.Events, h.Tools.Shell, h.Tools.Skill
	if skill == nil { // the agent reads a skill's file with the shell
		skill = shell
	}
	add(on.BeforeTool, agent.EditGate, 10, h.Tools.Edit)
	add(on.BeforeTool, agent.BashGuard, 10, shell)
	add(on.BeforeTool, agent.PushGuard, 20, shell)
	add(on.AfterTool, agent.Sentinel, 10, skill)
	add(on.AfterTool, agent.SessionBind, 10, shell)
	add(on.SessionEnd, agent.SessionUnbind, 2, nil)
	add(on.WorktreeCreate, agent.WorktreeCreate, 1800, nil) // it may have to build an image
	add(on.WorktreeRemove, agent.WorktreeRemove, 300, nil)
	return all
}

// scripts maps the path of each script to the arguments with which it runs fr. They are for settings that refer to hooks
// by file.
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

// Scope is one harness's configuration, for a project or for the user.
type Scope struct {
	Harness harness.Harness
	// Project is the top folder of a checkout, or "" for the user's configuration.
	Project string
}

// dir is the harness's configuration folder.
func (sc Scope) dir() string { return sc.Harness.Dir(sc.Project) }

// hooksFile is where the hooks are registered.
func (sc Scope) hooksFile() string { return filepath.Join(sc.dir(), sc.Harness.HooksFile) }

// optInPath is where optInFile is written in a project.
func (sc Scope) optInPath() string { return filepath.Join(sc.Project, profile.SettingsFile) }

// skillsRoot is the folder that contains skills/.
func (sc Scope) skillsRoot() string {
	if sc.Harness.SkillsParent != "" {
		return filepath.Join(cmp.Or(sc.Project, os.Getenv("HOME")), sc.Harness.SkillsParent)
	}
	return sc.dir()
}

// managedFiles returns the skills, scripts and plugin that the harness gets, by path.
func (sc Scope) managedFiles() (map[string]managedFile, error) {
	files := map[string]managedFile{}
	names, err := fs.Glob(embedded, "files/skills/*.md")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		text, err := embedded.ReadFile(name)
		if err != nil {
			return nil, err
		}
		skill := strings.TrimSuffix(filepath.Base(name), ".md")
		files[filepath.Join(sc.skillsRoot(), "skills", skill, "SKILL.md")] = managedFile{text: string(text), comment: "<!-- %s -->"}
	}
	if sc.Harness.HookScripts {
		for name, args := range scripts {
			files[filepath.Join(sc.dir(), name)] = managedFile{
				text: "#!/bin/sh\nexec fr " + args + " \"$@\"\n", comment: "# %s", executable: true,
			}
		}
	}
	if sc.Harness.HooksFormat == harness.PluginHooks {
		text, err := embedded.ReadFile("files/" + string(sc.Harness.Name) + ".js")
		files[sc.hooksFile()] = managedFile{text: string(text), comment: "// %s"}
		return files, err
	}
	return files, nil
}
