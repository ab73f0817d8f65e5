// Package harness describes the programs in which coding agents run, and implements their hook protocols. Everything that
// fr knows about a harness is in its descriptor, in descriptors.go.
package harness

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

// Name is a harness's name on fr's command line.
type Name string

// Harness describes a program in which a coding agent runs.
type Harness struct {
	Name   Name
	Tools  Tools
	Events Events
	Answer AnswerFormat
	// CanAsk means that a hook can make the harness ask the operator about a step.
	CanAsk  bool
	Routing Routing
	// ResumeArgs, followed by a session's id, make the harness resume that session.
	ResumeArgs []string

	// HomeVariable is the environment variable that overrides the user's configuration folder, ~/.<name>. If it is "",
	// that folder is under XDG_CONFIG_HOME instead.
	HomeVariable string
	// HomeIsParent means that HomeVariable stands for HOME, and not for the configuration folder itself.
	HomeIsParent bool
	// ProjectFolder is its configuration folder in a checkout, if that is not .<name>.
	ProjectFolder string
	// UserOnly means that the harness reads no configuration from a project.
	UserOnly bool
	// HooksFile is the file in which hooks are registered, relative to Dir.
	HooksFile   string
	HooksFormat HooksFormat
	// Milliseconds means that a hook's timeout is in those, and not in seconds.
	Milliseconds bool
	// SkillsParent is the folder that contains skills/, relative to the project or to HOME. If it is "", Dir is used.
	SkillsParent string
	// StatusLine means that the harness's settings can name a command that prints the status line.
	StatusLine bool
	// HookScripts means that fr also installs a script for each hook, for settings that refer to hooks by file.
	HookScripts bool
	// WorktreesDir is where, in a checkout, it keeps worktrees of its own.
	WorktreesDir string
	// UserWorktreesDir is where it keeps them in the user's configuration folder.
	UserWorktreesDir string
	// SubagentPrefix starts the name of a worktree that it requests for a subagent.
	SubagentPrefix string

	// SessionVariable is the environment variable in which the agent's commands find the session id.
	SessionVariable string
	// CloudVariable is the environment variable that is "true" on the vendor's cloud machines, which have no engine.
	CloudVariable string
	// SandboxVariable is the environment variable that is set for commands in the harness's own sandbox.
	SandboxVariable string
	// VariablePrefix starts the names of the environment variables that it is sure to pass on to hooks and commands.
	VariablePrefix string

	// ConfigFolders and InstructionFiles, at the top of a checkout, configure the agent.
	ConfigFolders, InstructionFiles []string
	// ProjectSettings are the files and folders in a checkout from which it takes hooks, plugins, servers and variables.
	ProjectSettings []string
	// StatePaths are the harness's logins, memory, logs and caches, relative to a checkout or to HOME. fr never copies
	// them.
	StatePaths []string
	// AccountFiles are the files in the user's configuration folder that run code or grant rights. Files that the harness
	// rewrites by itself are left out.
	AccountFiles []string
}

// Tools lists the names of a harness's tools, by kind.
type Tools struct {
	Edit, Read, Shell []string
	// Skill is empty if the agent loads a skill by reading its file with the shell.
	Skill []string
	// Asking has patterns for the other tools that often wait for the operator.
	Asking []string
}

// Events has a harness's names for the events at which it runs hooks. A field is "" if the harness has no such event.
type Events struct {
	BeforeTool, AfterTool, SessionStart, SessionEnd, SubagentStart, WorktreeCreate, WorktreeRemove string
	// A turn lasts from Prompt to TurnEnd. SlashCommand is a prompt that names a skill.
	Prompt, SlashCommand, TurnEnd string
	// Permission comes when the harness asks the operator about a step. So does Notification, but for other things too.
	Permission, Notification string
}

// HooksFormat is the kind of file in which a harness finds its hooks.
type HooksFormat int

const (
	// JSONHooks are entries in a JSON settings file.
	JSONHooks HooksFormat = iota
	// FlatJSONHooks are entries in a JSON file of hooks, which has no groups.
	FlatJSONHooks
	// YAMLHooks are entries in a YAML settings file.
	YAMLHooks
	// PluginHooks is a plugin's source file, all of which fr writes.
	PluginHooks
)

// Named returns the harness with a name. It panics unless Names lists the name.
func Named(name Name) Harness {
	return All[slices.IndexFunc(All, func(h Harness) bool { return h.Name == name })]
}

// Names lists the names of all harnesses.
func Names() []string { return Collect(func(h Harness) []string { return []string{string(h.Name)} }) }

// Collect calls list for each harness and concatenates the results.
func Collect(list func(Harness) []string) (all []string) {
	for _, h := range All {
		all = append(all, list(h)...)
	}
	return all
}

// Dir returns the harness's configuration folder in the checkout at project. It returns the user's if project is "" or the
// harness is UserOnly.
func (h Harness) Dir(project string) string {
	name, home := string(h.Name), os.Getenv("HOME")
	switch {
	case project != "" && !h.UserOnly:
		return filepath.Join(project, cmp.Or(h.ProjectFolder, "."+name))
	case h.HomeIsParent:
		return filepath.Join(cmp.Or(os.Getenv(h.HomeVariable), home), "."+name)
	case h.HomeVariable == "":
		return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), name)
	}
	return cmp.Or(os.Getenv(h.HomeVariable), filepath.Join(home, "."+name))
}

// InCloud reports whether fr is running on a cloud machine of a harness's vendor.
func InCloud() bool {
	return slices.ContainsFunc(All, func(h Harness) bool { return os.Getenv(h.CloudVariable) == "true" })
}

// Sandboxing returns the harness in whose sandbox fr is running, if there is one.
func Sandboxing() (Name, bool) {
	for _, h := range All {
		if os.Getenv(h.SandboxVariable) != "" {
			return h.Name, true
		}
	}
	return "", false
}
