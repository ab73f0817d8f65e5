package route

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"fr/cmd/internal/agent/shell"
)

// Each part of a line has a shell of its own. This file finds out what one part would need of another's.

// changesShell reports whether a statement may change the shell other than in its folder and its plain variables.
func changesShell(statement *syntax.Stmt) (changes bool) {
	inOwnShell(statement, func(node syntax.Node) {
		switch node := node.(type) {
		case *syntax.DeclClause, *syntax.FuncDecl, *syntax.LetClause:
			changes = true
		case *syntax.CallExpr:
			changes = changes ||
				(len(node.Args) > 0 && shell.InList(node.Args[0].Lit(), ". alias eval exec pushd read set shopt source trap umask unset"))
		}
	})
	return changes || slices.Contains(variablesSetBy(statement), "PATH")
}

func variablesSetBy(statement *syntax.Stmt) (names []string) {
	inOwnShell(statement, func(node syntax.Node) {
		if loop, isLoop := node.(*syntax.WordIter); isLoop {
			names = append(names, loop.Name.Value)
		} else if call, isCall := node.(*syntax.CallExpr); isCall && len(call.Args) == 0 {
			for _, assignment := range call.Assigns {
				names = append(names, assignment.Name.Value)
			}
		}
	})
	return names
}

// inOwnShell visits the nodes of a statement that are not in a subshell.
func inOwnShell(statement *syntax.Stmt, visit func(syntax.Node)) {
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			return false
		}
		visit(node)
		return true
	})
}

// usedIn reports whether any of the steps reads one of the variables.
func usedIn(steps []step, names []string) bool {
	reads := func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp:
			return node.Param != nil && slices.Contains(names, node.Param.Value)
		case *syntax.ArithmExp, *syntax.ArithmCmd: // a variable needs no $ there
			return len(names) > 0
		}
		return false
	}
	return slices.ContainsFunc(steps, func(s step) bool {
		return contains(s.Stmt, reads) || (s.reader != nil && contains(s.reader, reads))
	})
}

// onlyAssigns reports whether a statement does no more than set variables, in a way that the host allows.
func onlyAssigns(statement *syntax.Stmt) bool {
	call, simple := statement.Cmd.(*syntax.CallExpr)
	return simple && len(call.Args) == 0 && checkHostSyntax(statement) == nil
}

// canPrint reports whether a statement prints nothing but text and the variables that this part has set. It can then stay with the part.
func (p part) canPrint(statement *syntax.Stmt) bool {
	call, simple := statement.Cmd.(*syntax.CallExpr)
	if !simple || len(call.Args) == 0 || !shell.InList(call.Args[0].Lit(), "echo printf true :") || checkHostSyntax(statement) != nil {
		return false
	}
	known := []string{"?"}
	for _, s := range p {
		known = append(known, variablesSetBy(s.Stmt)...)
	}
	return len(statement.Redirs) == 0 && !contains(call, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp:
			return node.Param == nil || !slices.Contains(known, node.Param.Value)
		case *syntax.Lit:
			return strings.ContainsAny(node.Value, "*~")
		}
		_, runs := node.(*syntax.Stmt)
		return runs
	})
}

func startsJob(node syntax.Node) bool {
	statement, isStatement := node.(*syntax.Stmt)
	return isStatement && statement.Background
}

func contains(root syntax.Node, matches func(syntax.Node) bool) (found bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		found = found || (node != nil && matches(node))
		return !found
	})
	return found
}
