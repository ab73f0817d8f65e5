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

const statusLineCommand = "fr statusline --format claude"

// registration has a harness call a hook.
type registration struct {
	event, matcher, command string
	// timeout is in seconds.
	timeout int
}

// registrations name fr without its folder, since a project's settings serve other machines too.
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
	if skill == nil {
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

// Scope is one harness's configuration, for a project or for the user.
type Scope struct {
	Harness harness.Harness
	// Project is the top folder of a checkout, or "" for the user's configuration.
	Project string
}

// dir is the harness's own folder.
func (t Scope) dir() string { return t.Harness.Dir(t.Project) }

// hooksFile is where the hooks are registered.
func (t Scope) hooksFile() string { return filepath.Join(t.dir(), t.Harness.HooksFile) }

// skillsRoot holds the folder of skills.
func (t Scope) skillsRoot() string {
	if t.Harness.SkillsParent != "" {
		return filepath.Join(cmp.Or(t.Project, os.Getenv("HOME")), t.Harness.SkillsParent)
	}
	return t.dir()
}

// managedFiles are those that fr writes whole, by their paths.
func (t Scope) managedFiles() (map[string]managedFile, error) {
	skills := filepath.Join(t.skillsRoot(), "skills")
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
		files[filepath.Join(skills, strings.TrimSuffix(filepath.Base(name), ".md"), "SKILL.md")] = managedFile{text: string(text), comment: "<!-- %s -->"}
	}
	if t.Harness.HookScripts {
		for name, args := range scripts {
			files[filepath.Join(t.dir(), name)] = managedFile{text: "#!/bin/sh\nexec fr " + args + " \"$@\"\n", comment: "# %s", executable: true}
		}
	}
	if t.Harness.HooksFormat == harness.PluginHooks {
		text, err := embedded.ReadFile("files/" + string(t.Harness.Name) + ".js")
		files[t.hooksFile()] = managedFile{text: string(text), comment: "// %s"}
		return files, err
	}
	return files, nil
}
