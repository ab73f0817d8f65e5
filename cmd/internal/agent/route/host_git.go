package route

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fr/cmd/internal/agent/guard"
	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/agent/shell"
	"fr/state/safefs"
)

const (
	// gitQueries may run on the host within one of its commands, as in `git push origin $(git branch --show-current)`.
	gitQueries = "branch config describe log merge-base remote rev-list rev-parse symbolic-ref"
	// transferValueFlags are the flags of git's transfers whose value could be taken for the remote.
	transferValueFlags = "-o -j -s -X --push-option --server-option --depth --deepen --jobs --shallow-since --shallow-exclude --refmap " +
		"--strategy --strategy-option --negotiation-tip --filter --repo --sort"
	// networkURL matches the address of a remote that is not a folder.
	networkURL = `^(https?://|ssh://|git://|\w[\w.@-]*:[^:/])`
)

// refusedGitFlags says what each flag would do on the host. Git takes the start of a flag's name too.
var refusedGitFlags = map[string]string{
	"--exec": startsProgram, "--receive-pack": startsProgram, "--upload-pack": startsProgram,
	"--recurse-submodules": "would use a submodule's settings, which the container writes",
	"--update-head-ok":     "could move a branch that is checked out elsewhere",
	"--autostash":          "could leave work in a stash that the container does not see; use git stash first",
}

const startsProgram = "could start a program from the worktree"

// gitCall is a call of git.
type gitCall struct {
	globals, options []shell.Option
	subcommand       string
	// args follow the subcommand, and operands are those of them that are no options.
	args, operands []shell.Word
}

func parseGit(call shell.Call) (git gitCall) {
	if git.globals, git.args = shell.Options(call.Args[1:], shell.GitValueFlags); len(git.args) > 0 && !git.args[0].Partial {
		git.subcommand, git.args = git.args[0].Text, git.args[1:]
		git.options, git.operands = shell.AllOptions(git.args, transferValueFlags)
	}
	return git
}

func (g gitCall) talksToRemote() bool {
	return shell.InList(g.subcommand, "fetch pull push ls-remote") ||
		(g.subcommand == "remote" && len(g.operands) > 0 && g.operands[0].Text == "update")
}

// refusedOption returns the first option that git may not have on the host, and why.
func (g gitCall) refusedOption() (name, why string) {
	for _, option := range g.globals {
		if !shell.InList(option.Name, "-C -P --no-pager") {
			return option.Name, startsProgram
		}
	}
	for _, option := range g.options {
		if option.Name == "-u" && g.subcommand == "fetch" {
			option.Name = "--update-head-ok"
		}
		abbreviates := func(flag string) bool { return len(option.Name) > 2 && strings.HasPrefix(flag, option.Name) }
		for flag, why := range refusedGitFlags {
			if abbreviates(flag) && (flag != "--recurse-submodules" || option.Value.Text != "no") {
				return option.Name, why
			}
		}
		if flags := strings.Fields(transferValueFlags); !slices.Contains(flags, option.Name) && slices.ContainsFunc(flags, abbreviates) {
			return option.Name, "must be spelled out"
		}
	}
	return "", ""
}

func (t Target) checkGit(ctx context.Context, call shell.Call) error {
	git := parseGit(call)
	if !git.talksToRemote() && (!shell.InList(git.subcommand, gitQueries) || !guard.OnlyReads(call)) {
		return refuseCall(call, "git may only talk to a remote").Then("run it as a command of its own, which puts it in the container")
	}
	if name, why := git.refusedOption(); name != "" {
		return refuseCall(call, "git's %s %s", name, why).Then("leave it out")
	}
	if slices.ContainsFunc(git.args, func(word shell.Word) bool { return word.Partial && (word.Text == "" || word.Text[0] == '-') }) {
		return refuseCall(call, "fr must know git's arguments beforehand").Then("write them out, with HEAD for the current branch")
	}
	inBase := safefs.Destination("/", call.Dir) == t.Record.RepoRoot
	if call.DirUncertain || (!t.isOwnCheckout(call.Dir) && (!inBase || !guard.OnlyReads(call))) {
		return refuseCall(call, "git works only on this workspace's checkout").Then("run it in %s, without -C", t.Record.Worktree)
	}
	if !git.talksToRemote() || git.subcommand == "remote" {
		return nil
	}
	for i, operand := range git.operands {
		if git.subcommand == "pull" && i > 0 && strings.Contains(operand.Text, ":") {
			return refuseCall(call, "a pull could move a branch that is checked out elsewhere").Then("name only the remote's branch")
		}
	}
	// A folder may be the base checkout, or a repository whose hooks the container has written.
	remotes, err := t.Project.Remotes(ctx)
	for _, remote := range slices.Concat(git.operands[:min(1, len(git.operands))], shell.Values(git.options, "--repo")) {
		known := remotes.Named[remote.Text] != nil || regexp.MustCompile(networkURL).MatchString(remote.Text)
		if err == nil && (remote.Partial || !known) {
			return refuseCall(call, "%s is neither a remote of the repository nor a URL", remote.Text).
				Then("name one of those; a remote that was added in the container stays there")
		}
	}
	return err
}

// isOwnCheckout reports whether git, in a folder of the host, finds the workspace's checkout and not a repository nested in it.
func (t Target) isOwnCheckout(dir string) bool {
	dir = safefs.Destination("/", dir)
	loc := location.Of(t.Project.Home, dir)
	if !loc.IsWorkspace() || len(loc.Repos) != 1 || loc.Repos[0].Here.Dir != t.Record.Worktree {
		return false
	}
	for ; dir != t.Record.Worktree; dir = filepath.Dir(dir) { // a bare repository has no .git
		head, _ := safefs.Exists(filepath.Join(dir, "HEAD"))
		if refs, _ := safefs.Exists(filepath.Join(dir, "refs")); head && refs {
			return false
		}
	}
	return true
}
