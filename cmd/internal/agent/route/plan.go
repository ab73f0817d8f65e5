package route

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"fr/cmd/internal/refusal"
)

// step is one of the commands that a line joins with ;, && and ||.
type step struct {
	*syntax.Stmt
	// after is the operator that joins it to the step before, or 0 if it runs in any case.
	after  syntax.BinCmdOperator
	onHost bool
	// reader is the rest of a pipeline that begins on the host and ends in the container, or nil.
	reader *syntax.Stmt
}

// part is a run of steps that belong in the same place. A step that has a reader is a part of its own.
type part []step

// split divides a line into parts. It refuses a line whose parts could not run apart as they would together.
func split(file *syntax.File, needsHost func(*syntax.Stmt) bool) ([]part, error) {
	var steps []step
	for _, statement := range file.Stmts {
		steps = append(steps, flatten(statement, 0)...)
	}
	for i := range slices.Backward(steps) {
		s := &steps[i]
		// A variable that a command on the host needs, such as the name of the branch, is set there.
		s.onHost = needsHost(s.Stmt) ||
			(i+1 < len(steps) && steps[i+1].onHost && onlyAssigns(s.Stmt) && usedIn(steps[i+1:], variablesSetBy(s.Stmt)))
		if !s.onHost {
			continue
		}
		s.cutPipeline(needsHost)
		if err := checkHostSyntax(s.Stmt); err != nil {
			return nil, err
		}
	}
	var parts []part
	for _, s := range steps {
		last := len(parts) - 1
		joins := last >= 0 && s.reader == nil && parts[last][0].reader == nil
		if joins && (parts[last][0].onHost == s.onHost || (!s.onHost && parts[last].canPrint(s.Stmt))) {
			parts[last] = append(parts[last], s)
		} else {
			parts = append(parts, part{s})
		}
	}
	for i, p := range parts {
		later := slices.Concat(parts[i+1:]...)
		for _, s := range p {
			if len(later) > 0 && (changesShell(s.Stmt) || usedIn(later, variablesSetBy(s.Stmt))) {
				return nil, refuseMix("`%s` would not reach the rest of the line", excerpt(s.Stmt))
			}
		}
	}
	return parts, nil
}

func flatten(statement *syntax.Stmt, after syntax.BinCmdOperator) []step {
	if list := joined(statement); list != nil && (list.Op == syntax.AndStmt || list.Op == syntax.OrStmt) {
		return append(flatten(list.X, after), flatten(list.Y, list.Op)...)
	}
	return []step{{Stmt: statement, after: after}}
}

// joined returns the two sides of a statement that is nothing more than those, or else nil.
func joined(statement *syntax.Stmt) *syntax.BinaryCmd {
	both, _ := statement.Cmd.(*syntax.BinaryCmd)
	if statement.Background || statement.Negated || len(statement.Redirs) > 0 {
		return nil
	}
	return both
}

// cutPipeline moves to the step's reader as much of the end of a pipeline as may not run on the host.
func (s *step) cutPipeline(needsHost func(*syntax.Stmt) bool) {
	for checkHostSyntax(s.Stmt) != nil {
		pipe := joined(s.Stmt)
		if pipe == nil || pipe.Op != syntax.Pipe || needsHost(pipe.Y) {
			return
		}
		reader := pipe.Y
		if s.reader != nil {
			reader = &syntax.Stmt{Cmd: &syntax.BinaryCmd{Op: syntax.Pipe, X: pipe.Y, Y: s.reader}}
		}
		s.Stmt, s.reader = pipe.X, reader
	}
}

// remaining drops the steps at the start that the shell would skip after a command with that exit code.
func (p part) remaining(code int) part {
	first := slices.IndexFunc(p, func(s step) bool { return s.after == 0 || (s.after == syntax.AndStmt) == (code == 0) })
	if first < 0 {
		return nil
	}
	return p[first:]
}

// script writes the part as a line that goes on after a command with that exit code.
func (p part) script(code int) string {
	var text strings.Builder
	if code != 0 {
		fmt.Fprintf(&text, "(exit %d)", code)
	}
	for i, s := range p {
		if i > 0 && s.after != 0 {
			text.WriteString(" " + s.after.String() + " ")
		} else {
			text.WriteString("\n")
		}
		text.WriteString("{ " + source(s.Stmt) + "\n}") // the braces keep a here-document with its command
	}
	return text.String()
}

func (p part) statements() (all []*syntax.Stmt) {
	for _, s := range p {
		all = append(all, s.Stmt)
	}
	return all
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

// hostCommands names, for a message, what runs on the host.
const hostCommands = "fr, gh, glab, tea and git's fetch, pull and push"

func refuseMix(format string, args ...any) error {
	return refusal.New(refusal.NotRouted, "none of this line ran: %s run on the host and the rest in the container, so %s",
		hostCommands, fmt.Sprintf(format, args...)).
		Then("split it, and run those as plain commands of their own; pass text between the two through a file in the worktree")
}
