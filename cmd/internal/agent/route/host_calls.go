package route

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fr/cmd/internal/agent/guard"
	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/refusal"
	"fr/state/safefs"
)

const (
	forgeClients = "gh glab tea"
	// forgeFileFlags are the flags of those whose value is a file or a folder.
	forgeFileFlags = "--body-file --description-file --notes-file --input --dir --output -D -F -O"
	// forgePrograms are their commands that start other programs, or say which to start.
	forgePrograms = "alias clone codespace config copilot cs ext extension extensions"
)

// isHostCall reports whether a call is one of hostCommands.
func isHostCall(call shell.Call) bool {
	if len(call.Args) == 0 || call.Args[0].Partial {
		return false
	}
	name := call.Args[0].Text
	return name == "fr" || shell.InList(name, forgeClients) || (name == "git" && parseGit(call).talksToRemote())
}

func refuseCall(call shell.Call, format string, args ...any) *refusal.Error {
	return refusal.New(refusal.NotRouted, "`%s` did not run: on the host, %s",
		strings.Join(shell.Texts(call.Args[:min(len(call.Args), 3)]), " "), fmt.Sprintf(format, args...))
}

// checkHostCall refuses a call that would run, read or write on the host more than a host's command should.
func (t Target) checkHostCall(ctx context.Context, g guard.Guard, call shell.Call) error {
	switch name := call.Program(); {
	case len(call.Args) == 0:
		if !shell.InList(call.Output.Text, "/dev/null /dev/stdout /dev/stderr") && !t.holds(call.Dir, call.Output) {
			return refusal.New(refusal.NotRouted, "%s run on the host, where they may write only in the worktree", hostCommands).
				Then("redirect to a file in %s, which the container sees too", t.Record.Worktree)
		}
	case name == "fr":
		fr, _ := guard.ParseFr(call)
		if g.RunsOnHost(fr) {
			return refuseCall(call, "it could start any program").Then("run that program directly, which puts it in the container")
		}
		return t.checkFiles(call, fr.Values("--body-file"))
	case name == "git":
		return t.checkGit(ctx, call)
	case shell.InList(name, forgeClients):
		return t.checkForgeClient(call)
	case name == "printf" && len(call.Args) > 1 && strings.HasPrefix(call.Args[1].Text, "-v"):
		return refuseCall(call, "it may only print").Then("assign with = instead")
	case name == "cat":
		_, files := shell.AllOptions(call.Args[1:], "")
		return t.checkFiles(call, files)
	}
	return nil
}

func (t Target) checkForgeClient(call shell.Call) error {
	options, operands := shell.AllOptions(call.Args[1:], "-R --repo -t --title -b --body -d --description -m --message "+forgeFileFlags)
	if len(operands) == 0 {
		return nil
	} else if operands[0].Partial || shell.InList(operands[0].Text, forgePrograms) || (len(operands) > 1 && operands[1].Text == "clone") {
		return refuseCall(call, "it could start any program").Then("ask the operator")
	}
	var files []shell.Word
	for _, value := range shell.Values(options, forgeFileFlags) {
		if _, file, isField := strings.Cut(value.Text, "="); isField { // as in `gh api -F body=@FILE`
			if value.Text, isField = strings.CutPrefix(file, "@"); !isField {
				continue
			}
		}
		files = append(files, value)
	}
	return t.checkFiles(call, files)
}

// checkFiles refuses a file outside the worktree. The agent would mean the container's, and the command would get the host's.
func (t Target) checkFiles(call shell.Call, files []shell.Word) error {
	for _, file := range files {
		if onHost, inContainer := t.OnHost(file.Text); inContainer && !t.holds(call.Dir, file) {
			return refuseCall(call, "%s has another name", file.Text).Then("use %s, or a relative path", onHost)
		} else if !shell.InList(file.Text, "- /dev/stdin") && !t.holds(call.Dir, file) {
			return refuseCall(call, "the container's files outside the worktree don't exist").Then("put the file in the worktree")
		}
	}
	return nil
}

// holds reports whether a file, named from the folder dir, is in the worktree and is not a part of git's own files there.
func (t Target) holds(dir string, file shell.Word) bool {
	name, inside := safefs.Within(t.Record.Worktree, safefs.Destination(dir, file.Text))
	return inside && !file.Partial && !slices.Contains(strings.Split(name, "/"), ".git")
}
