package shell

import (
	"cmp"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// walker follows every path through a script, and records the calls that it finds.
type walker struct {
	predict Predictor
	calls   []Call
	err     error

	// steps counts statements and calls. parsed and expanded count bytes. Each has a limit.
	steps, parsed, expanded int
	functions               map[string]*syntax.Stmt
	// createdDirs are the folders that the script creates, and that it can therefore enter later.
	createdDirs map[string]bool
}

// start returns a new walker, and the scope of a shell that starts in dir.
func start(dir string, predict Predictor) (*walker, *scope) {
	return &walker{predict: predict, functions: map[string]*syntax.Stmt{}, createdDirs: map[string]bool{}},
		&scope{dirs: []workDir{{path: dir}}, variables: map[string]Word{}}
}

// step counts one step. Beyond maxSteps, it sets the walker's error and reports false.
func (w *walker) step() bool {
	w.steps++
	if w.steps > maxSteps {
		w.err = errTooComplex
	}
	return w.steps <= maxSteps
}

func (w *walker) script(text string, s *scope) outcome {
	w.parsed += len(text)
	if w.parsed > 4*MaxScript {
		w.err = errTooComplex
		return outcome{}
	}
	file, err := Parse(text)
	if err != nil {
		w.err = cmp.Or(w.err, err)
		return anyStatus(s)
	}
	return w.list(file.Stmts, s)
}

func (w *walker) list(stmts []*syntax.Stmt, s *scope) outcome {
	result := anyStatus(s)
	for _, stmt := range stmts {
		result = w.stmt(stmt, result.after())
	}
	return result
}

func (w *walker) stmt(stmt *syntax.Stmt, s *scope) outcome { return w.stmtWithInput(stmt, nil, s) }

// stmtWithInput follows a statement. piped is the text that it reads from a pipe, or nil if that is unknown.
func (w *walker) stmtWithInput(stmt *syntax.Stmt, piped *Word, s *scope) outcome {
	if !w.step() || s == nil {
		return outcome{}
	}
	input := w.redirect(stmt.Redirs, piped, s)
	result := w.command(stmt.Cmd, input, s)
	switch {
	case stmt.Background || stmt.Coprocess:
		return anyStatus(s)
	case stmt.Negated:
		return outcome{result.failed, result.succeeded}
	}
	return result
}

// redirect records the files that a statement's redirections write. It returns the text on the statement's stdin, or nil
// if that is unknown.
func (w *walker) redirect(redirects []*syntax.Redirect, input *Word, s *scope) *Word {
	for _, redirect := range redirects {
		operand := w.word(redirect.Word, s)
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input = new(w.hereDoc(redirect, s))
		case syntax.WordHdoc:
			input = &operand
		case syntax.RdrIn, syntax.DplIn:
			if redirect.N == nil || redirect.N.Value == "0" {
				input = nil
			}
		default:
			if isDescriptor := redirect.Op == syntax.DplOut && strings.Trim(operand.Text, "0123456789-") == ""; !isDescriptor {
				w.record(Call{Output: operand}, s)
			}
		}
	}
	return input
}

func (w *walker) command(command syntax.Command, input *Word, s *scope) outcome {
	switch command := command.(type) {
	case nil:
	case *syntax.CallExpr:
		return w.simpleCommand(command, input, s)
	case *syntax.BinaryCmd:
		return w.binary(command, s)
	case *syntax.Block:
		return w.list(command.Stmts, s)
	case *syntax.Subshell:
		w.list(command.Stmts, s)
	case *syntax.IfClause:
		return w.ifClause(command, s)
	case *syntax.WhileClause:
		tested := w.list(command.Cond, s).after()
		return anyStatus(merge(tested, w.list(command.Do, tested).after()))
	case *syntax.ForClause:
		w.substitutions(command.Loop, s)
		if loop, ok := command.Loop.(*syntax.WordIter); ok {
			s = s.withVariable(loop.Name.Value, unknown)
		}
		return anyStatus(merge(s, w.list(command.Do, s).after()))
	case *syntax.CaseClause:
		w.substitutions(command.Word, s)
		after := s
		for _, item := range command.Items {
			after = merge(after, w.list(item.Stmts, s).after())
		}
		return anyStatus(after)
	case *syntax.DeclClause:
		return anyStatus(w.assign(command.Args, s))
	case *syntax.FuncDecl:
		if command.Name != nil {
			w.functions[command.Name.Value] = command.Body
		}
	case *syntax.TimeClause:
		if command.Stmt != nil {
			return w.stmt(command.Stmt, s)
		}
	default:
		w.substitutions(command, s)
	}
	return anyStatus(s)
}

func (w *walker) binary(command *syntax.BinaryCmd, s *scope) outcome {
	before := len(w.calls)
	left := w.stmt(command.X, s)
	switch command.Op {
	case syntax.AndStmt:
		right := w.stmt(command.Y, left.succeeded)
		return outcome{right.succeeded, merge(left.failed, right.failed)}
	case syntax.OrStmt:
		right := w.stmt(command.Y, left.failed)
		return outcome{merge(left.succeeded, right.succeeded), right.failed}
	default: // each side of a pipe is a subshell
		w.stmtWithInput(command.Y, w.pipedScript(command.Y, before), s)
		return anyStatus(s)
	}
}

// pipedScript returns the script that the left side of a pipe sends to reader. The left side is the calls from index
// before on. It returns nil if reader is not a shell or the script is unknown.
func (w *walker) pipedScript(reader *syntax.Stmt, before int) *Word {
	call, simple := reader.Cmd.(*syntax.CallExpr)
	if !simple || len(call.Args) == 0 || !isShell(filepath.Base(call.Args[0].Lit())) {
		return nil
	} else if script := w.printedSince(before); !script.Partial {
		return &script
	}
	return nil
}

func (w *walker) ifClause(clause *syntax.IfClause, s *scope) outcome {
	if clause == nil {
		return anyStatus(s)
	} else if len(clause.Cond) == 0 { // an else
		return w.list(clause.Then, s)
	}
	tested := w.list(clause.Cond, s)
	return anyStatus(merge(w.list(clause.Then, tested.succeeded).after(), w.ifClause(clause.Else, tested.failed).after()))
}

// substitutions follows the commands nested in a node, for a node whose own value is not needed.
func (w *walker) substitutions(node syntax.Node, s *scope) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		stmt, isStmt := inner.(*syntax.Stmt)
		if isStmt {
			w.stmt(stmt, s)
		}
		return !isStmt
	})
}

func (w *walker) assign(assignments []*syntax.Assign, s *scope) *scope {
	for _, assignment := range assignments {
		switch {
		case assignment.Name == nil || assignment.Naked:
			w.substitutions(assignment, s)
		case assignment.Append || assignment.Array != nil || assignment.Index != nil:
			w.substitutions(assignment, s)
			s = s.withVariable(assignment.Name.Value, unknown)
		default:
			s = s.withVariable(assignment.Name.Value, w.value(assignment.Value, s))
		}
	}
	return s
}

// record adds a call once for each folder that the shell may be in.
func (w *walker) record(call Call, s *scope) {
	for _, dir := range s.dirs {
		call.Dir, call.DirUncertain = dir.path, dir.uncertain
		w.calls = append(w.calls, call)
	}
}
