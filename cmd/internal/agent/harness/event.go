package harness

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"fr/runner"
	"fr/state/safefs"
)

// Event is the part of a hook's input that fr reads. All harnesses but Copilot use the same top-level fields.
type Event struct {
	EventName string `json:"hook_event_name"`
	SessionID string `json:"session_id"`
	// AgentID is set when a subagent takes the step.
	AgentID    string    `json:"agent_id"`
	Cwd        string    `json:"cwd"`
	Transcript string    `json:"transcript_path"`
	ToolName   string    `json:"tool_name"`
	Input      toolInput `json:"tool_input"`
	// Source is why a session started, and Reason why it ended.
	Source string `json:"source"`
	Reason string `json:"reason"`
	// Name is the name of a worktree to create. WorktreePath is the folder of a worktree to remove.
	Name         string `json:"name"`
	WorktreePath string `json:"worktree_path"`
	// Prompt is what the operator typed. CommandName is the skill that a slash command in it names.
	Prompt      string `json:"prompt"`
	CommandName string `json:"command_name"`
	// Notification is the kind of a notification.
	Notification string `json:"notification_type"`

	CopilotSession string    `json:"sessionId"`
	CopilotParent  string    `json:"parentAgentId"`
	CopilotTool    string    `json:"toolName"`
	CopilotInput   toolInput `json:"toolArgs"`
}

// Normalized returns the event with Copilot's fields copied to the usual ones.
func (e Event) Normalized() Event {
	if e.CopilotSession != "" && e.SessionID == "" {
		e.SessionID, e.AgentID, e.ToolName, e.Input = e.CopilotSession, e.CopilotParent, e.CopilotTool, e.CopilotInput
	}
	return e
}

// AwaitsOperator reports false for a notification that asks nothing of the operator, and for the end of a subagent's turn.
func (e Event) AwaitsOperator() bool {
	if e.Notification != "" {
		return slices.Contains([]string{"permission_prompt", "idle_prompt", "elicitation_dialog", "ToolPermission"}, e.Notification)
	}
	return e.AgentID == "" || e.ToolName != ""
}

// toolInput is a tool's arguments. It has a field for each name that some harness gives to an argument.
type toolInput struct {
	FilePath     string      `json:"file_path"`
	FilePathJS   string      `json:"filePath"`
	NotebookPath string      `json:"notebook_path"`
	Path         string      `json:"path"`
	Patch        string      `json:"patch"`
	PatchText    string      `json:"patchText"`
	Command      commandLine `json:"command"`
	Workdir      string      `json:"workdir"`
	DirPath      string      `json:"dir_path"`
	Skill        string      `json:"skill"`
	SkillName    string      `json:"skill_name"`
	Name         string      `json:"name"`
}

// UnmarshalJSON also takes a string, which is how Copilot gives a patch.
func (in *toolInput) UnmarshalJSON(data []byte) error {
	type fields toolInput
	if data[0] == '"' {
		return json.Unmarshal(data, &in.Patch)
	}
	_ = json.Unmarshal(data, (*fields)(in)) // a field of the wrong type is left empty
	return nil
}

// commandLine is a command that arrives either as a string or as a list of words. Any other JSON value leaves it empty.
type commandLine string

func (c *commandLine) UnmarshalJSON(data []byte) error {
	var words []string
	if json.Unmarshal(data, (*string)(c)) != nil && json.Unmarshal(data, &words) == nil {
		*c = commandLine(runner.Join(words...))
	}
	return nil
}

// usesTool reports whether the event's tool is in the given list of any harness. An event that names no tool matches every
// list, because the hook was registered for the right tools.
func (e Event) usesTool(tools func(Harness) []string) bool {
	return e.ToolName == "" || slices.Contains(Collect(tools), e.ToolName)
}

// IsEdit reports whether the event is about a tool that edits files.
func (e Event) IsEdit() bool { return e.usesTool(func(h Harness) []string { return h.Tools.Edit }) }

// Dir is the absolute folder in which the step starts.
func (e Event) Dir() string {
	dir := "."
	for _, step := range []string{e.Cwd, e.Input.Workdir, e.Input.DirPath} {
		if step = safefs.ExpandHome(step); filepath.IsAbs(step) {
			dir = ""
		}
		dir = filepath.Join(dir, step)
	}
	if absolute, err := filepath.Abs(dir); err == nil {
		return absolute
	}
	return "/" // the current folder is gone
}

// IsCommand reports whether the event is about a tool that runs commands.
func (e Event) IsCommand() bool { return e.usesTool(func(h Harness) []string { return h.Tools.Shell }) }

// Command is the command line of a shell tool, or "".
func (e Event) Command() string {
	if !e.IsCommand() {
		return ""
	}
	return string(e.Input.Command)
}

// Skill is the name of the skill that a skill tool loads, without its plugin prefix, or "".
func (e Event) Skill() string {
	if !e.usesTool(func(h Harness) []string { return h.Tools.Skill }) {
		return ""
	}
	name := strings.TrimSpace(cmp.Or(e.Input.Skill, e.Input.SkillName, e.Input.Name, e.CommandName))
	return name[strings.LastIndexAny(name, ":/")+1:]
}

// Paths are the files that an edit tool writes, moves or deletes, or that a read tool looks at.
func (e Event) Paths() []string {
	in := e.Input
	paths := []string{in.FilePath, in.FilePathJS, in.NotebookPath, in.Path}
	for _, patch := range []string{string(in.Command), in.Patch, in.PatchText} {
		paths = append(paths, patchedFiles(patch)...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// patchedFiles returns the files named in the headers of a patch in the "*** Begin Patch" format.
func patchedFiles(patch string) (paths []string) {
	for line := range strings.Lines(patch) {
		header, isHeader := strings.CutPrefix(line, "***")
		if !isHeader {
			continue
		}
		switch action, path, _ := strings.Cut(header, ":"); strings.TrimSpace(action) {
		case "Add File", "Update File", "Delete File", "Move to":
			paths = append(paths, strings.TrimSpace(path))
		case "Move File":
			from, to, _ := strings.Cut(path, "->")
			paths = append(paths, strings.TrimSpace(from), strings.TrimSpace(to))
		}
	}
	return paths
}
