// Package harness describes the programs in which coding agents run, and speaks their hook protocols.
// All that fr knows of one harness is in its descriptor, in descriptors.go.
package harness

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

// Name is what the user calls a harness.
type Name string

// Harness describes a program in which a coding agent runs.
type Harness struct {
	Name   Name
	Tools  Tools
	Events Events
	Answer AnswerFormat
	// CanAsk means that a hook can have it ask the operator about a step.
	CanAsk bool

	// HomeVariable names the variable that moves the user's folder. Without one, that folder is under XDG_CONFIG_HOME.
	HomeVariable string
	// UserOnly means that it reads no configuration from a project.
	UserOnly bool
	// HooksFile is where hooks are registered, within its folder.
	HooksFile   string
	HooksFormat HooksFormat
	// SkillsParent is the folder, in a project or in HOME, that holds skills/. The default is its own folder.
	SkillsParent string
	// StatusLine means that its settings can name a command for the status line.
	StatusLine bool
	// HookScripts means that it also gets a script for each hook, for settings that name hooks as files.
	HookScripts bool

	// SessionVariable holds the session's id in the environment of the agent's commands.
	SessionVariable string
	// CloudVariable is "true" when it runs on a machine of its vendor's, which has no container engine.
	CloudVariable string

	// ConfigFolders and InstructionFiles, at the top of a checkout, configure the agent.
	ConfigFolders, InstructionFiles []string
	// StatePaths are its logins, memory, logs and caches, in a checkout or in HOME. fr never copies them.
	StatePaths []string
	// AccountFiles are those in the user's folder that run code or grant rights, and that it does not rewrite by itself.
	AccountFiles []string
}

// Tools is what a harness calls its tools of each kind.
type Tools struct {
	Edit, Shell []string
	// Skill is empty if the agent loads a skill by reading its file with the shell.
	Skill []string
}

// Events is what a harness calls the moments at which it runs hooks. A field is "" where it has none.
type Events struct{ BeforeTool, AfterTool, SessionEnd, WorktreeCreate, WorktreeRemove string }

// HooksFormat is the kind of file in which a harness finds its hooks.
type HooksFormat int

const (
	// JSONHooks and YAMLHooks are entries in a settings file.
	JSONHooks HooksFormat = iota
	YAMLHooks
	// PluginHooks is a file of code that fr writes whole.
	PluginHooks
)

// Named returns the harness of a name that Names lists.
func Named(name Name) Harness {
	return All[slices.IndexFunc(All, func(h Harness) bool { return h.Name == name })]
}

// Names lists the names of all harnesses.
func Names() []string { return Collect(func(h Harness) []string { return []string{string(h.Name)} }) }

// Collect joins one list of each harness.
func Collect(list func(Harness) []string) (all []string) {
	for _, h := range All {
		all = append(all, list(h)...)
	}
	return all
}

// Dir is the harness's folder for the checkout at project, or for the user if that is "".
func (h Harness) Dir(project string) string {
	name, home := string(h.Name), os.Getenv("HOME")
	switch {
	case project != "" && !h.UserOnly:
		return filepath.Join(project, "."+name)
	case h.HomeVariable == "":
		return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), name)
	}
	return cmp.Or(os.Getenv(h.HomeVariable), filepath.Join(home, "."+name))
}

// InCloud reports whether fr runs under a harness on its vendor's machine.
func InCloud() bool {
	return slices.ContainsFunc(All, func(h Harness) bool { return os.Getenv(h.CloudVariable) == "true" })
}
