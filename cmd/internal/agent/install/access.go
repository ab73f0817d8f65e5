package install

import (
	"fmt"
	"os"
	"strings"

	"fr/cmd/internal/agent/codex"
	"fr/cmd/internal/agent/harness"
	"fr/state/safefs"
)

// This file has what a session that starts in the base checkout needs in order to work: leave to use the worktrees' folder, and to run
// fr outside the harness's sandbox, from which neither fr's home nor the engine can be reached.

// unsandboxed are the commands of fr that may leave a sandbox. None runs a program of the agent's choice, except in a workspace.
var unsandboxed = strings.Fields("up exec ls status path diff checkpoint undo sync push pr logs kill stop restart rebuild")

// listItem is a string in a list of a JSON settings file, which is at settings[section][name].
type listItem struct{ section, name, value string }

// worktrees returns the folder of fr's worktrees, in a form that suits another user's machine too.
func (sc Scope) worktrees() string {
	if name, inHome := safefs.Within(safefs.RealPath(os.Getenv("HOME")), sc.Home.Worktrees()); inHome {
		return "~/" + name
	}
	return sc.Home.Worktrees()
}

func (sc Scope) listItems() (items []listItem) {
	if sc.Harness.Name != harness.Claude.Name { // Gemini has such a list too, but does not start while a folder in it is missing
		return nil
	}
	for _, command := range append([]string{"isolation", "down"}, unsandboxed...) { // its permission rules still apply to them
		items = append(items, listItem{"sandbox", "excludedCommands", "fr " + command + ":*"})
	}
	return append(items, listItem{"permissions", "additionalDirectories", sc.worktrees()})
}

// codexRules returns fr's file of rules for Codex.
func codexRules(use purpose) managedFile {
	text := fmt.Sprintf(`# These commands of fr can't work in Codex's sandbox.
prefix_rule(pattern=["fr", ["%[1]s"]], decision="allow")
prefix_rule(pattern=["fr", "isolation", ["%[1]s"]], decision="allow")
# These are the operator's to decide.
prefix_rule(pattern=["fr", "down", "--force"], decision="prompt")
prefix_rule(pattern=["fr", "isolation", "down", "--force"], decision="prompt")
prefix_rule(pattern=["fr", "trust"], decision="prompt")
prefix_rule(pattern=["fr", "recovery", "merge"], decision="prompt")
prefix_rule(pattern=["fr", "network", "allow"], decision="prompt")
`, strings.Join(unsandboxed, `", "`))
	if use == routing {
		text += "# fr's hook rewrites each command to this one, and applies your other rules to it first.\n" + codex.RouteRules("fr")
	}
	return managedFile{text: text, comment: "# %s"}
}
