package guard

import "fr/cmd/internal/agent/shell"

// gitReaders are git's subcommands that only read.
const gitReaders = `annotate blame cat-file check-attr check-ignore check-ref-format cherry count-objects describe diff diff-files
	diff-index diff-tree for-each-ref grep help log ls-files ls-remote ls-tree merge-base name-rev range-diff rev-list rev-parse
	shortlog show show-branch show-ref status var verify-commit verify-tag version whatchanged`

// gitListers are the subcommands that only read when one of these words follows them.
var gitListers = map[string]string{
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
	switch g.verb {
	case "":
		return true
	case "branch", "tag":
		lists := len(operands) == 0 || shell.Has(options, "-l --list --contains --no-contains --merged --no-merged --points-at")
		return lists && !shell.Has(options, "-d -D --delete -m -M --move -c -C --copy -u --set-upstream-to --unset-upstream --edit-description")
	case "config":
		return among(first, "get list") || shell.Has(options, "-l --list --get --get-all --get-regexp --get-urlmatch") ||
			(len(operands) == 1 && first != "edit" && !shell.Has(options, "--unset --unset-all --remove-section -e --edit"))
	case "reflog":
		return !among(first, "expire delete drop write")
	case "symbolic-ref":
		return len(operands) == 1 && !shell.Has(options, "-d --delete")
	case "remote", "submodule", "notes":
		return first == "" || among(first, gitListers[g.verb])
	case "stash", "worktree":
		return len(g.args) > 0 && among(g.args[0].Text, gitListers[g.verb])
	}
	return among(g.verb, gitReaders) && !shell.Has(options, "--output")
}
