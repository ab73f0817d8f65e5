package cli

import (
	"strings"

	"github.com/alecthomas/kong"

	"fr/cmd/internal/agent"
	"fr/cmd/internal/agent/harness"
)

const description = "fr gives coding agents, and the people who run them, isolated workspaces: " +
	"a git worktree outside the repository, a devcontainer to run commands in, and a cleanup that loses no work."

// helpGroups are the headings of fr's own help.
var helpGroups = []kong.Group{
	{Key: "everyday", Title: "Everyday commands:"}, {Key: "workspaces", Title: "More for workspaces:"},
	{Key: "setup", Title: "Setting up:"}, {Key: "more", Title: "Snapshots, evidence and close-out:"},
	{Key: "harness", Title: "For an agent's harness:"},
}

// tagVars returns the values of the ${variables} in the grammar's struct tags.
// Keep them few: kong scans every variable once for each flag, at every start.
func tagVars() kong.Vars {
	names := harness.Names()
	return kong.Vars{
		"harness_enum":     strings.Join(names, ","),
		"harnesses":        strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1],
		"default_harness":  string(harness.Default.Name),
		"session_variable": harness.Default.SessionVariable,
		"hook_enum":        agent.Hooks,
		"workspace_help":   "The workspace's branch. Defaults to the workspace you are in, then the session's, then the only one.",
	}
}

// examples formats a command's detailed help: the text about, which may be empty, and then example command lines.
func examples(about string, lines ...string) string {
	return strings.TrimLeft(about+"\n\nExamples:\n\n\t"+strings.Join(lines, "\n\t"), "\n")
}

// commandName returns the words that start a command, such as "fr recovery list". Kong's own path has the aliases in it too.
func commandName(node *kong.Node) string {
	if node.Parent == nil {
		return node.Name
	}
	return commandName(node.Parent) + " " + node.Name
}
