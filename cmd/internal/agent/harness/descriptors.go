package harness

// All lists the harnesses that fr knows.
var All = []Harness{Claude, Codex, Copilot, Gemini, Hermes, OpenCode}

// Default is the harness that a hook assumes when --harness is not given.
var Default = Claude

// Claude is Claude Code.
var Claude = Harness{
	Name: "claude",
	Tools: Tools{
		Edit: []string{"Edit", "Write", "MultiEdit", "NotebookEdit"}, Read: []string{"Read", "Grep", "Glob"},
		Shell: []string{"Bash", "Monitor"}, Skill: []string{"Skill"},
		Asking: []string{"AskUserQuestion", "ExitPlanMode", "WebFetch", "WebSearch", "mcp__.*"},
	},
	Events: Events{
		BeforeTool: "PreToolUse", AfterTool: "PostToolUse", SessionStart: "SessionStart", SessionEnd: "SessionEnd",
		Prompt: "UserPromptSubmit", SlashCommand: "UserPromptExpansion", TurnEnd: "Stop", SubagentStart: "SubagentStart",
		Permission: "PermissionRequest", Notification: "Notification", WorktreeCreate: "WorktreeCreate", WorktreeRemove: "WorktreeRemove",
	},
	Answer:           PermissionAnswer,
	CanAsk:           true,
	Routing:          Routing{Way: ByShell, Variable: "CLAUDE_CODE_SHELL_PREFIX", Installable: true, unwrap: unwrapClaude},
	ResumeArgs:       []string{"--resume"},
	HomeVariable:     "CLAUDE_CONFIG_DIR",
	HooksFile:        "settings.json",
	HooksFormat:      JSONHooks,
	StatusLine:       true,
	HookScripts:      true,
	WorktreesDir:     ".claude/worktrees",
	SubagentPrefix:   "agent-",
	SessionVariable:  "CLAUDE_CODE_SESSION_ID",
	CloudVariable:    "CLAUDE_CODE_REMOTE",
	SandboxVariable:  "SANDBOX_RUNTIME",
	ConfigFolders:    []string{".claude"},
	InstructionFiles: []string{"CLAUDE.md"},
	ProjectSettings:  []string{".claude", ".mcp.json"},
	StatePaths: []string{
		".claude/logs", ".claude/cache", ".claude/memory.json", ".claude/memorygraph", ".claude/worktrees", ".claude/.credentials.json",
	},
	AccountFiles: []string{"settings.json", "settings.local.json", "hooks"},
}

// Codex is the Codex CLI.
var Codex = Harness{
	Name:  "codex",
	Tools: Tools{Edit: []string{"apply_patch", "Edit", "Write"}, Shell: []string{"Bash"}},
	Events: Events{
		BeforeTool: "PreToolUse", AfterTool: "PostToolUse", SessionStart: "SessionStart", SessionEnd: "SessionEnd",
		Prompt: "UserPromptSubmit", TurnEnd: "Stop", Permission: "PermissionRequest",
	},
	Answer:           PermissionAnswer,
	Routing:          Routing{Way: ByRewriting, Installable: true, unwrap: unwrapCodex},
	ResumeArgs:       []string{"resume"},
	HomeVariable:     "CODEX_HOME",
	HooksFile:        "hooks.json",
	HooksFormat:      JSONHooks,
	SkillsParent:     ".agents",
	UserWorktreesDir: "worktrees",
	SessionVariable:  "CODEX_SESSION_ID",
	SandboxVariable:  "CODEX_SANDBOX_NETWORK_DISABLED",
	ConfigFolders:    []string{".agents", ".codex"},
	InstructionFiles: []string{"AGENTS.md"},
	ProjectSettings:  []string{".agents", ".codex"},
	StatePaths:       []string{".codex/auth.json"},
	AccountFiles:     []string{"config.toml", "hooks.json", "hooks"},
}

// Copilot is the GitHub Copilot CLI.
var Copilot = Harness{
	Name: "copilot",
	Tools: Tools{
		Edit: []string{"create", "edit", "apply_patch"}, Read: []string{"view", "grep", "glob"},
		Shell: []string{"bash"}, Skill: []string{"skill"}, Asking: []string{"ask_user", "web_fetch"},
	},
	// Its permissionRequest event comes before allowed calls too.
	Events: Events{
		BeforeTool: "preToolUse", AfterTool: "postToolUse", SessionStart: "sessionStart", SessionEnd: "sessionEnd",
		Prompt: "userPromptSubmitted", TurnEnd: "agentStop", Notification: "notification",
	},
	Answer:        FlatPermissionAnswer,
	CanAsk:        true,
	Routing:       Routing{Way: ByShell, Variable: "COPILOT_BASH_PATH", unwrap: unwrapCopilot},
	ResumeArgs:    []string{"--resume"},
	HomeVariable:  "COPILOT_HOME",
	ProjectFolder: ".github",
	HooksFile:     "hooks/fr.json",
	HooksFormat:   FlatJSONHooks,
	StatePaths:    []string{".copilot"},
	ProjectSettings: []string{".github/hooks", ".github/copilot", ".github/agents", ".github/mcp.json", ".github/lsp.json",
		".vscode/mcp.json"},
}

// Gemini is the Gemini CLI.
var Gemini = Harness{
	Name: "gemini",
	Tools: Tools{
		Edit: []string{"write_file", "replace"}, Read: []string{"read_file", "glob", "grep_search", "list_directory"},
		Shell: []string{"run_shell_command"}, Skill: []string{"activate_skill"}, Asking: []string{"ask_user", "web_fetch", "mcp_.*"},
	},
	Events: Events{
		BeforeTool: "BeforeTool", AfterTool: "AfterTool", SessionStart: "SessionStart", SessionEnd: "SessionEnd",
		Prompt: "BeforeAgent", TurnEnd: "AfterAgent", Notification: "Notification",
	},
	// A hook can make it ask, but without a terminal it then waits for good.
	Answer:          BlockAnswer,
	Routing:         Routing{Way: ByShell, OnPath: "bash", unwrap: unwrapGemini},
	ResumeArgs:      []string{"--resume"},
	HomeVariable:    "GEMINI_CLI_HOME",
	HomeIsParent:    true,
	HooksFile:       "settings.json",
	HooksFormat:     JSONHooks,
	Milliseconds:    true,
	VariablePrefix:  "GEMINI_CLI_",
	StatePaths:      []string{".gemini/oauth_creds.json", ".gemini/gemini-credentials.json", ".gemini/.env"},
	ProjectSettings: []string{".gemini", ".env"},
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
		Edit: []string{"edit", "write", "multiedit", "patch", "apply_patch"}, Read: []string{"read", "grep", "glob"},
		Shell: []string{"bash"}, Skill: []string{"skill"},
	},
	Answer:          BlockAnswer,
	Routing:         Routing{Way: ByShell, Installable: true, unwrap: unwrapOpenCode},
	ResumeArgs:      []string{"--session"},
	HooksFile:       "plugins/fr.js",
	HooksFormat:     PluginHooks,
	SessionVariable: "FR_OPENCODE_SESSION", // the plugin sets it
	ProjectSettings: []string{".opencode", "opencode.json", "opencode.jsonc", "bunfig.toml"},
}
