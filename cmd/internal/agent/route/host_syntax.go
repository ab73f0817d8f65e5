package route

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"fr/cmd/internal/agent/shell"
)

const (
	// hostPrograms may be started in a part that runs on the host. checkHostCall looks at their arguments.
	hostPrograms = "fr gh glab tea git"
	// plainPrograms read no file, so they do the same on the host as in the container.
	plainPrograms = ": break continue date echo false printf sleep true"
	// hostVariables may be set for a command on the host. None names a program.
	hostVariables = "CI CLICOLOR GH_DEBUG GH_NO_UPDATE_NOTIFIER GH_PROMPT_DISABLED GH_REPO GIT_LFS_SKIP_SMUDGE GIT_TERMINAL_PROMPT " +
		"LANG LC_ALL NO_COLOR TZ"
)

// checkHostSyntax refuses a statement that has anything but the host's commands, filters after them, and the shell's own ways to join
// commands. It allows what it knows, so that a form that it does not know never runs on the host.
func checkHostSyntax(root *syntax.Stmt) (err error) {
	piped := map[syntax.Command]bool{}
	syntax.Walk(root, func(node syntax.Node) bool {
		allowed := true
		switch node := node.(type) {
		case *syntax.Stmt:
			if node.Background || node.Coprocess {
				err = refuseMix("they can't be put in the background with &")
			}
		case *syntax.BinaryCmd:
			piped[node.Y.Cmd] = node.Op == syntax.Pipe || node.Op == syntax.PipeAll
		case *syntax.CallExpr:
			allowed = isHostCommand(node, piped[node])
		case *syntax.Redirect:
			if node.Op == syntax.RdrIn { // only the worktree's files are the same on the host
				file, known := literal(node.Word)
				allowed = known && (filepath.IsLocal(file) || file == os.DevNull)
			}
		case *syntax.WordIter:
			allowed = isOwnVariable(node.Name.Value)
		case *syntax.ParamExp:
			allowed = !node.Excl && node.Index == nil && node.Slice == nil && (node.Exp == nil || node.Exp.Op == syntax.DefaultUnsetOrNull)
		case nil, *syntax.Block, *syntax.Subshell, *syntax.IfClause, *syntax.WhileClause, *syntax.ForClause, *syntax.TimeClause,
			*syntax.Assign, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.CmdSubst:
		default:
			allowed = false
		}
		if !allowed && err == nil {
			shown := syntax.Node(root)
			if call, isCall := node.(*syntax.CallExpr); isCall {
				shown = call
			}
			err = refuseMix("`%s` can't be part of such a command", excerpt(shown))
		}
		return err == nil
	})
	return err
}

func isHostCommand(call *syntax.CallExpr, piped bool) bool {
	for _, assignment := range call.Assigns {
		name := assignment.Name.Value
		noPager := strings.HasSuffix(name, "PAGER") && (assignment.Value == nil || assignment.Value.Lit() == "cat")
		if !noPager && !shell.InList(name, hostVariables) && (len(call.Args) > 0 || !isOwnVariable(name)) {
			return false
		}
	}
	if len(call.Args) == 0 {
		return true
	}
	args := call.Args
	isTimed := args[0].Lit() == "timeout" && len(args) > 2 && !strings.HasPrefix(source(args[1]), "-")
	if isTimed && shell.InList(args[2].Lit(), hostPrograms) {
		args = args[2:]
	}
	switch name := args[0].Lit(); name {
	case "git":
		return !slices.ContainsFunc(args, mayMultiply) // that could make an option
	case "cat":
		return true // checkHostCall keeps it to the worktree
	default:
		return shell.InList(name, hostPrograms) || shell.InList(name, plainPrograms) || (piped && isFilter(call))
	}
}

// isOwnVariable reports whether setting a shell variable affects neither the shell nor the programs that it starts.
func isOwnVariable(name string) bool {
	_, exported := os.LookupEnv(name)
	return !exported && !shell.InList(name, "CDPATH ENV EXECIGNORE GLOBIGNORE IFS PATH PS4") && !strings.HasPrefix(name, "BASH") &&
		!strings.HasPrefix(name, "GIT_")
}
