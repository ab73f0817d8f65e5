package harness

// All lists the harnesses that fr knows.
var All = []Harness{Claude, Codex, Hermes, OpenCode}

// Default is the harness that a hook assumes when --harness is not given.
var Default = Claude

// Claude is Claude Code.
var Claude = Harness{
	Name:  "claude",
	Tools: Tools{Edit: []string{"Edit", "Write", "MultiEdit", "NotebookEdit"}, Shell: []string{"Bash"}, Skill: []string{"Skill"}},
	Events: Events{
		BeforeTool: "PreToolUse", AfterTool: "PostToolUse", SessionEnd: "SessionEnd",
		WorktreeCreate: "WorktreeCreate", WorktreeRemove: "WorktreeRemove",
	},
	Answer:           PermissionAnswer,
	CanAsk:           true,
	HomeVariable:     "CLAUDE_CONFIG_DIR",
	HooksFile:        "settings.json",
	HooksFormat:      JSONHooks,
	StatusLine:       true,
	HookScripts:      true,
	WorktreesDir:     ".claude/worktrees",
	SubagentPrefix:   "agent-",
	SessionVariable:  "CLAUDE_CODE_SESSION_ID",
	CloudVariable:    "CLAUDE_CODE_REMOTE",
	ConfigFolders:    []string{".claude"},
	InstructionFiles: []string{"CLAUDE.md"},
	StatePaths: []string{
		".claude/logs", ".claude/cache", ".claude/memory.json", ".claude/memorygraph", ".claude/worktrees", ".claude/.credentials.json",
	},
	AccountFiles: []string{"settings.json", "settings.local.json", "hooks"},
}

// Codex is the Codex CLI.
var Codex = Harness{
	Name:             "codex",
	Tools:            Tools{Edit: []string{"apply_patch", "Edit", "Write"}, Shell: []string{"Bash"}},
	Events:           Events{BeforeTool: "PreToolUse", AfterTool: "PostToolUse"},
	Answer:           PermissionAnswer,
	HomeVariable:     "CODEX_HOME",
	HooksFile:        "hooks.json",
	HooksFormat:      JSONHooks,
	SkillsParent:     ".agents",
	ConfigFolders:    []string{".agents", ".codex"},
	InstructionFiles: []string{"AGENTS.md"},
	StatePaths:       []string{".codex/auth.json"},
	AccountFiles:     []string{"config.toml", "hooks.json", "hooks"},
}

// Hermes is the Hermes agent.
var Hermes = Harness{
	Name:  "hermes",
	Tools: Tools{Edit: []string{"write_file", "patch"}, Shell: []string{"terminal"}, Skill: []string{"skill_view"}},
	// Hermes fires on_session_end after each turn, so that event does not mark the end of the session.
	Events:       Events{BeforeTool: "pre_tool_call", AfterTool: "post_tool_call", SessionEnd: "on_session_finalize"},
	Answer:       BlockAnswer,
	HomeVariable: "HERMES_HOME",
	UserOnly:     true,
	HooksFile:    "config.yaml",
	HooksFormat:  YAMLHooks,
}

// OpenCode is the OpenCode agent. It loads every file in its plugin folder, so fr has no events to register.
var OpenCode = Harness{
	Name: "opencode",
	Tools: Tools{
		Edit: []string{"edit", "write", "multiedit", "patch", "apply_patch"}, Shell: []string{"bash"}, Skill: []string{"skill"},
	},
	Answer:      BlockAnswer,
	HooksFile:   "plugins/fr.js",
	HooksFormat: PluginHooks,
}
