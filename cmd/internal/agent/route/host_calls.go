package route

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/agent/guard"
	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/refusal"
	"fr/state/safefs"
)

// gitQueries may run on the host within one of its commands, as in `git push origin $(git branch --show-current)`.
const gitQueries = "branch config describe log merge-base remote rev-list rev-parse symbolic-ref"

// programFlags make git start a program that they name, or enter a submodule, whose settings the container writes.
var programFlags = []string{"--exec", "--receive-pack", "--recurse-submodules", "--upload-pack"}

// checkHostCall refuses a call that would run, or write, on the host more than a host's command should.
func (t Target) checkHostCall(g guard.Guard, call shell.Call) error {
	refuse := func(format string, args ...any) *refusal.Error {
		return refusal.New(refusal.NotRouted, "`%s` did not run: on the host, %s",
			strings.Join(shell.Texts(call.Args[:min(len(call.Args), 3)]), " "), fmt.Sprintf(format, args...))
	}
	switch name := call.Program(); {
	case len(call.Args) == 0:
		if isOneOf(call.Output.Text, "/dev/null /dev/stdout /dev/stderr") || t.holds(call.Dir, call.Output) {
			return nil
		}
		return refusal.New(refusal.NotRouted, "%s run on the host, where they may write only in the worktree", hostCommands).
			Then("redirect to a file in %s, which the container sees too", t.Record.Worktree)
	case name == "fr":
		if fr, _ := guard.ParseFr(call); g.RunsOnHost(fr) {
			return refuse("it could start any program").Then("run that program directly, which puts it in the container")
		}
	case name == "git":
		return t.checkGit(call, refuse)
	case isOneOf(name, "gh glab tea"):
		if _, operands := shell.AllOptions(call.Args[1:], "-R --repo"); len(operands) > 0 &&
			(operands[0].Partial || isOneOf(operands[0].Text, "alias codespace config copilot cs ext extension extensions")) {
			return refuse("it could start any program").Then("ask the operator")
		}
	case isOneOf(name, plainPrograms):
		if len(call.Args) > 1 && name == "printf" && strings.HasPrefix(call.Args[1].Text, "-v") {
			return refuse("it may only print").Then("assign with = instead")
		}
	case name == "cat":
		_, files := shell.AllOptions(call.Args[1:], "")
		if slices.ContainsFunc(files, func(file shell.Word) bool { return file.Text != "-" && !t.holds(call.Dir, file) }) {
			return refuse("the container's other files don't exist").Then("put the file in the worktree")
		}
	case !guard.OnlyReads(call) || (isOneOf(name, "awk sed sort") && slices.ContainsFunc(call.Args, mayNameProgram)):
		return refuse("a filter may only read").Then("redirect the output to a file in the worktree, and filter that in another command")
	}
	return nil
}

func mayNameProgram(word shell.Word) bool {
	return word.Partial || strings.HasPrefix(word.Text, "--co") || isOneOf(word.Text, "-l --load -E --exec")
}

func (t Target) checkGit(call shell.Call, refuse func(string, ...any) *refusal.Error) error {
	globals, rest := shell.Options(call.Args[1:], shell.GitValueFlags)
	options, operands := shell.AllOptions(rest, "")
	subcommand, isTransfer := gitSubcommand(call), isHostCall(call)
	if !isTransfer && (!isOneOf(subcommand, gitQueries) || !guard.OnlyReads(call)) {
		return refuse("git may only fetch, pull and push").Then("run it as a command of its own, which puts it in the container")
	}
	for _, option := range slices.Concat(globals, options) {
		namesProgram := len(option.Name) > len("--re") && option.Value.Text != "no" &&
			slices.ContainsFunc(programFlags, func(flag string) bool { return strings.HasPrefix(flag, option.Name) })
		if namesProgram || (slices.Contains(globals, option) && !isOneOf(option.Name, "-C -P --no-pager")) {
			return refuse("git's %s could start a program from the worktree", option.Name).Then("leave it out")
		}
	}
	if slices.ContainsFunc(rest, func(word shell.Word) bool { return word.Partial && (word.Text == "" || word.Text[0] == '-') }) {
		return refuse("fr must know git's arguments beforehand").Then("write them out, with HEAD for the current branch")
	}
	for _, operand := range slices.Concat(operands[1:min(2, len(operands))], shell.Values(options, "--repo")) {
		path := safefs.Destination(call.Dir, strings.TrimPrefix(operand.Text, "file://"))
		existsWith := func(end string) bool { present, _ := safefs.Exists(path + end); return present }
		if isTransfer && t.holds("/", shell.Word{Text: path}) && slices.ContainsFunc([]string{"/HEAD", "/.git", ".git"}, existsWith) {
			return refuse("git would run the hooks of %s, which the container writes", operand.Text).Then("name a remote, such as origin")
		}
	}
	inBase := safefs.Destination("/", call.Dir) == t.Record.RepoRoot
	if call.DirUncertain || (!t.isOwnCheckout(call.Dir) && (!inBase || !guard.OnlyReads(call))) {
		return refuse("git works only on this workspace's checkout").Then("run it in %s, without -C", t.Record.Worktree)
	}
	return nil
}

// holds reports whether a file, named from the folder dir, is in the worktree and is not a part of git's own files there.
func (t Target) holds(dir string, file shell.Word) bool {
	name, inside := safefs.Within(t.Record.Worktree, safefs.Destination(dir, file.Text))
	return inside && !file.Partial && !slices.Contains(strings.Split(name, "/"), ".git")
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
