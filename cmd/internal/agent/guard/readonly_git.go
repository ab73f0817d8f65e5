package guard

import "fr/cmd/internal/agent/shell"

// readOnlyGitCommands are git's subcommands that only read.
const readOnlyGitCommands = `annotate blame cat-file check-attr check-ignore check-ref-format cherry count-objects describe diff diff-files
	diff-index diff-tree for-each-ref grep help log ls-files ls-remote ls-tree merge-base name-rev range-diff rev-list rev-parse
	shortlog show show-branch show-ref status var verify-commit verify-tag version whatchanged`

// readOnlyGitActions lists the subcommands that only read when one of these words follows them, as in `git stash list`.
var readOnlyGitActions = map[string]string{
	"notes":     "list show",
	"remote":    "get-url show",
	"stash":     "list show",
	"submodule": "status summary",
	"worktree":  "list",
}

func (g gitCall) onlyReads() bool {
	options, operands := shell.AllOptions(g.args, "--format --sort --file --type --default")
	first := ""
	if len(operands) > 0 {
		first = operands[0].Text
	}
	switch g.subcommand {
	case "":
		return true
	case "branch", "tag":
		lists := len(operands) == 0 || shell.Has(options, "-l --list --contains --no-contains --merged --no-merged --points-at")
		return lists &&
			!shell.Has(options, "-d -D --delete -m -M --move -c -C --copy -u --set-upstream-to --unset-upstream --edit-description")
	case "config":
		return inList(first, "get list") || shell.Has(options, "-l --list --get --get-all --get-regexp --get-urlmatch") ||
			(len(operands) == 1 && first != "edit" && !shell.Has(options, "--unset --unset-all --remove-section -e --edit"))
	case "reflog":
		return !inList(first, "expire delete drop write")
	case "symbolic-ref":
		return len(operands) == 1 && !shell.Has(options, "-d --delete")
	case "remote", "submodule", "notes":
		return first == "" || inList(first, readOnlyGitActions[g.subcommand])
	case "stash", "worktree":
		return len(g.args) > 0 && inList(g.args[0].Text, readOnlyGitActions[g.subcommand])
	}
	return inList(g.subcommand, readOnlyGitCommands) && !shell.Has(options, "--output")
}
