package guard

import (
	"slices"
	"strings"

	"fr/cmd/internal/agent/shell"
)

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

// onlyReads reports whether a call leaves the checkout, the local branches and the settings as they are. A fetch may.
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
		return shell.InList(first, "get list") || shell.Has(options, "-l --list --get --get-all --get-regexp --get-urlmatch") ||
			(len(operands) == 1 && first != "edit" && !shell.Has(options, "--unset --unset-all --remove-section -e --edit"))
	case "reflog":
		return !shell.InList(first, "expire delete drop write")
	case "symbolic-ref":
		return len(operands) == 1 && !shell.Has(options, "-d --delete")
	case "fetch":
		return g.onlyFetches()
	case "remote", "submodule", "notes":
		if g.subcommand == "remote" && first == "update" {
			return !g.overridesRemote()
		}
		return first == "" || shell.InList(first, readOnlyGitActions[g.subcommand])
	case "stash", "worktree":
		return len(g.args) > 0 && shell.InList(g.args[0].Text, readOnlyGitActions[g.subcommand])
	}
	return shell.InList(g.subcommand, readOnlyGitCommands) && !shell.Has(options, "--output")
}

const (
	fetchValueFlags = "--depth --deepen --shallow-since --shallow-exclude -j --jobs --refmap -o --server-option --negotiation-tip --filter"
	// unsafeFetchFlags let a fetch move the checked-out branch, change a branch's settings, run a program, or take unseen refspecs.
	unsafeFetchFlags = "-u --update-head-ok --set-upstream --upload-pack --stdin"
)

// onlyFetches reports whether a fetch writes no refs but remote-tracking branches and tags.
func (g gitCall) onlyFetches() bool {
	options, operands := shell.AllOptions(g.args, fetchValueFlags)
	unsafe := slices.ContainsFunc(options, func(option shell.Option) bool {
		// git accepts the start of a long flag.
		return slices.ContainsFunc(strings.Fields(unsafeFetchFlags), func(flag string) bool { return strings.HasPrefix(flag, option.Name) })
	})
	refspecs := append(shell.Values(options, "--refmap"), operands[min(1, len(operands)):]...)
	return !unsafe && !g.overridesRemote() && !slices.ContainsFunc(refspecs, mayWriteLocalRef)
}

func mayWriteLocalRef(refspec shell.Word) bool {
	_, destination, _ := strings.Cut(refspec.Text, ":")
	if destination == "" {
		return refspec.Partial
	}
	return !strings.HasPrefix(destination, "refs/remotes/") && !strings.HasPrefix(destination, "refs/tags/")
}

// overridesRemote reports whether the call may give a remote other refspecs or another upload-pack program.
func (g gitCall) overridesRemote() bool {
	return slices.ContainsFunc(shell.Values(g.globals, "-c --config-env"), func(setting shell.Word) bool {
		key, _, complete := strings.Cut(strings.ToLower(setting.Text), "=")
		return (setting.Partial && !complete) || strings.HasSuffix(key, ".fetch") || strings.HasSuffix(key, ".uploadpack")
	})
}
