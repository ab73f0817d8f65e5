package route

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/refusal"
)

// step is one of the commands that a line joins with ;, && and ||.
type step struct {
	*syntax.Stmt
	// after is the operator that joins it to the step before, or 0 if it runs in any case.
	after syntax.BinCmdOperator
}

// part is a run of steps that belong in the same place.
type part struct {
	steps  []step
	onHost bool
}

// split divides a line into parts. It refuses a line whose parts could not run apart as they would together.
func split(file *syntax.File, needsHost func(*syntax.Stmt) bool) ([]part, error) {
	var parts []part
	for _, statement := range file.Stmts {
		for _, s := range flatten(statement, 0) {
			last := len(parts) - 1
			// What only prints stays with the host's commands before it, whose variables it may use.
			onHost := needsHost(s.Stmt) || (last >= 0 && parts[last].onHost && onlyPrints(s.Stmt))
			if last < 0 || parts[last].onHost != onHost {
				parts, last = append(parts, part{onHost: onHost}), last+1
			}
			parts[last].steps = append(parts[last].steps, s)
		}
	}
	for i, p := range parts {
		for _, s := range p.steps {
			if p.onHost {
				if err := checkHostSyntax(s.Stmt); err != nil {
					return nil, err
				}
			}
			if i < len(parts)-1 && changesShell(s.Stmt, parts[i+1:]) {
				return nil, refuseMix("`%s` would not reach the rest of the line", excerpt(s.Stmt))
			}
		}
	}
	return parts, nil
}

func flatten(statement *syntax.Stmt, after syntax.BinCmdOperator) []step {
	list, isBinary := statement.Cmd.(*syntax.BinaryCmd)
	isList := isBinary && (list.Op == syntax.AndStmt || list.Op == syntax.OrStmt)
	if !isList || statement.Background || statement.Negated || len(statement.Redirs) > 0 {
		return []step{{statement, after}}
	}
	return append(flatten(list.X, after), flatten(list.Y, list.Op)...)
}

func onlyPrints(statement *syntax.Stmt) bool {
	call, simple := statement.Cmd.(*syntax.CallExpr)
	if !simple || len(call.Args) == 0 || len(statement.Redirs) > 0 || !isOneOf(call.Args[0].Lit(), "echo printf true :") {
		return false
	}
	return !contains(call, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp: // an upper-case name is likely to be one of the container's variables
			return node.Param != nil && node.Param.Value != strings.ToLower(node.Param.Value)
		case *syntax.Lit:
			return strings.ContainsAny(node.Value, "*~")
		}
		_, runs := node.(*syntax.Stmt)
		return runs
	})
}

// changesShell reports whether a statement may affect later parts other than through the folder and its exit status.
func changesShell(statement *syntax.Stmt, later []part) (changes bool) {
	isUsed := func(assignment *syntax.Assign) bool {
		name := assignment.Name.Value
		reads := func(node syntax.Node) bool { word, isWord := node.(*syntax.Lit); return isWord && word.Value == name }
		return name != strings.ToLower(name) || slices.ContainsFunc(later, func(p part) bool { // an upper-case one may be exported
			return slices.ContainsFunc(p.steps, func(s step) bool { return contains(s.Stmt, reads) })
		})
	}
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			return false
		case *syntax.DeclClause, *syntax.FuncDecl, *syntax.LetClause:
			changes = true
		case *syntax.CallExpr:
			if len(node.Args) == 0 {
				changes = changes || slices.ContainsFunc(node.Assigns, isUsed)
			} else if isOneOf(node.Args[0].Lit(), ". alias eval exec exit pushd read return set shopt source trap umask unset") {
				changes = true
			}
		}
		return !changes
	})
	return changes
}

// remaining drops the steps at the start that the shell would skip after a command with that exit code.
func (p part) remaining(code int) []step {
	first := slices.IndexFunc(p.steps, func(s step) bool { return s.after == 0 || (s.after == syntax.AndStmt) == (code == 0) })
	if first < 0 {
		return nil
	}
	return p.steps[first:]
}

// script writes steps as a line that goes on after a command with that exit code.
func script(steps []step, code int) string {
	var text strings.Builder
	if code != 0 {
		fmt.Fprintf(&text, "(exit %d)", code)
	}
	for i, s := range steps {
		if i > 0 && s.after != 0 {
			text.WriteString(" " + s.after.String() + " ")
		} else {
			text.WriteString("\n")
		}
		text.WriteString("{ " + source(s.Stmt) + "\n}") // the braces keep a here-document with its command
	}
	return text.String()
}

func source(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, node) // it fails only for a kind of node that no caller has
	return text.String()
}

// excerpt returns the start of a statement or a word, for a message.
func excerpt(node syntax.Node) string {
	const maxLength = 60
	text, _, more := strings.Cut(source(node), "\n")
	if runes := []rune(text); more || len(runes) > maxLength {
		text = string(runes[:min(len(runes), maxLength)]) + "..."
	}
	return text
}

func contains(root syntax.Node, matches func(syntax.Node) bool) (found bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		found = found || (node != nil && matches(node))
		return !found
	})
	return found
}

func statements(steps []step) (all []*syntax.Stmt) {
	for _, s := range steps {
		all = append(all, s.Stmt)
	}
	return all
}

func isOneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// hostCommands names, for a message, what runs on the host.
const hostCommands = "fr, gh, glab, tea and git's fetch, pull and push"

func refuseMix(format string, args ...any) error {
	return refusal.New(refusal.NotRouted, "none of this line ran: %s run on the host and the rest in the container, so %s",
		hostCommands, fmt.Sprintf(format, args...)).
		Then("split it, and run those as plain commands of their own; pass text between the two through a file in the worktree")
}

// isHostCall reports whether a call is one of hostCommands.
func isHostCall(call shell.Call) bool {
	if len(call.Args) == 0 || call.Args[0].Partial {
		return false
	}
	return isOneOf(call.Args[0].Text, "fr gh glab tea") || (call.Args[0].Text == "git" && isOneOf(gitSubcommand(call), "fetch pull push"))
}

func gitSubcommand(call shell.Call) string {
	if _, rest := shell.Options(call.Args[1:], shell.GitValueFlags); len(rest) > 0 && !rest[0].Partial {
		return rest[0].Text
	}
	return ""
}
