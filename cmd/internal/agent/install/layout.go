package install

import (
	"cmp"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/profile"
	"fr/state"
)

//go:embed files
var embedded embed.FS

const statusLineCommand = "fr statusline --format claude"

// Scope is one harness's configuration, for a project or for the user.
type Scope struct {
	Harness harness.Harness
	// Project is the top folder of a checkout, or "" for the user's configuration.
	Project string
	Home    state.Home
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

// shellPath is where the stand-in for the harness's shell is.
func (sc Scope) shellPath() string { return filepath.Join(sc.dir(), harness.ShellName) }

// rulesPath is where Codex finds fr's rules.
func (sc Scope) rulesPath() string { return filepath.Join(sc.dir(), "rules", "fr.rules") }

// machineFile is the settings file for what holds on this machine only, such as an absolute path.
func (sc Scope) machineFile() string {
	if sc.Project == "" {
		return sc.hooksFile()
	}
	return filepath.Join(sc.dir(), "settings.local.json")
}

// managedFiles returns the skills, scripts, rules and plugin that the harness gets, by path.
func (sc Scope) managedFiles(use purpose) (map[string]managedFile, error) {
	files, err := skillFiles(sc.skillsRoot())
	if err != nil {
		return nil, err
	}
	if sc.Harness.HookScripts {
		for name, script := range scripts {
			files[filepath.Join(sc.dir(), name)] = scriptFile("fr", script.args, script.withoutFr)
		}
	}
	if sc.Harness.Routing.Way == harness.ByRewriting {
		files[sc.rulesPath()] = codexRules(use)
	} else if use == routing {
		files[sc.shellPath()] = shellFile(sc.Harness, "fr")
	}
	if sc.Harness.HooksFormat == harness.PluginHooks {
		files[sc.hooksFile()], err = pluginFile(sc.Harness, use)
	}
	return files, err
}

// skillFiles returns the skills, by their path in root's skills/.
func skillFiles(root string) (map[string]managedFile, error) {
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
		files[filepath.Join(root, "skills", skill, "SKILL.md")] = managedFile{text: string(text), comment: "<!-- %s -->"}
	}
	return files, nil
}

// pluginPurposes are the lines with which a plugin is told its purpose.
var pluginPurposes = map[purpose]string{
	guarding: `const PURPOSE = "guarding"`, routing: `const PURPOSE = "routing"`, launching: `const PURPOSE = "launching"`,
}

func pluginFile(h harness.Harness, use purpose) (managedFile, error) {
	text, err := embedded.ReadFile("files/" + string(h.Name) + ".js")
	return managedFile{text: strings.Replace(string(text), pluginPurposes[guarding], pluginPurposes[use], 1), comment: "// %s"}, err
}
