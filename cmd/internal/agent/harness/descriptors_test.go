package harness

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestEveryDescriptorIsCompleteAndConsistent(t *testing.T) {
	escapes := func(path string) bool { return !filepath.IsLocal(path) }
	for _, h := range All {
		paths := slices.Concat([]string{h.HooksFile}, h.ConfigFolders, h.InstructionFiles, h.StatePaths, h.AccountFiles)
		extension := map[HooksFormat]string{
			JSONHooks: ".json", FlatJSONHooks: ".json", YAMLHooks: ".yaml", PluginHooks: ".js",
		}[h.HooksFormat]
		isPlugin := h.HooksFormat == PluginHooks
		for rule, holds := range map[string]bool{
			"it has a name":                             h.Name != "",
			"it has edit tools and shell tools":         len(h.Tools.Edit) > 0 && len(h.Tools.Shell) > 0,
			"no tool name is empty":                     !slices.Contains(slices.Concat(h.Tools.Edit, h.Tools.Shell, h.Tools.Skill), ""),
			"its hooks file matches its hooks format":   filepath.Ext(h.HooksFile) == extension,
			"a settings file needs both tool events":    isPlugin || (h.Events.BeforeTool != "" && h.Events.AfterTool != ""),
			"a plugin registers no events":              !isPlugin || h.Events == Events{},
			"it has both worktree events or neither":    (h.Events.WorktreeCreate == "") == (h.Events.WorktreeRemove == ""),
			"only a permission answer can ask":          !h.CanAsk || h.Answer != BlockAnswer,
			"a permission answer is for PreToolUse":     h.Answer != PermissionAnswer || h.Events.BeforeTool == "PreToolUse",
			"only JSON settings can have a status line": !h.StatusLine || h.HooksFormat == JSONHooks,
			"its paths are relative and stay inside":    !slices.ContainsFunc(paths, escapes),
		} {
			if !holds {
				t.Errorf("%q breaks the rule that %s", h.Name, rule)
			}
		}
	}
}

func TestHarnessNamesAreUnique(t *testing.T) {
	names := slices.Sorted(slices.Values(Names()))
	if len(slices.Compact(names)) != len(All) || !slices.Contains(names, string(Default.Name)) {
		t.Errorf("the names are %q, and the default is %q", Names(), Default.Name)
	}
}

// An event does not say which harness sent it, so a tool's name must mean the same kind of tool in all of them.
func TestAToolNameHasOneKind(t *testing.T) {
	kinds := map[string]string{}
	for _, h := range All {
		for kind, tools := range map[string][]string{"edit": h.Tools.Edit, "shell": h.Tools.Shell, "skill": h.Tools.Skill} {
			for _, tool := range tools {
				if other, seen := kinds[tool]; seen && other != kind {
					t.Errorf("%s is listed as both %s and %s", tool, kind, other)
				}
				kinds[tool] = kind
			}
		}
	}
}
