package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxValue limits a variable's length, so that a script can't double it until memory runs out. It is longer than any path.
const maxValue = 8 << 10

var unknown = Word{Partial: true}

// quoting is the context in which a part of a word is expanded.
type quoting int

const (
	unquoted quoting = iota
	// inAssignment is like unquoted, but the result is not split at spaces.
	inAssignment
	doubleQuoted
	inHereDoc
)

// word expands an argument. mvdan.cc/sh's expand package can't be used for this, because it can't represent an unknown
// value.
func (w *walker) word(word *syntax.Word, s *scope) Word { return w.expand(word, unquoted, s) }

// value expands the right side of an assignment.
func (w *walker) value(word *syntax.Word, s *scope) Word {
	value := w.expand(word, inAssignment, s)
	if len(value.Text) > maxValue {
		return unknown
	}
	return value
}

func (w *walker) hereDoc(redirect *syntax.Redirect, s *scope) Word {
	if delimiter := redirect.Word.Lit(); redirect.Hdoc != nil && (delimiter == "" || strings.Contains(delimiter, `\`)) {
		return Word{Text: redirect.Hdoc.Lit()} // a quoted delimiter turns expansion off
	}
	return w.expand(redirect.Hdoc, inHereDoc, s)
}

// expand expands the parts of a word, and a leading tilde.
func (w *walker) expand(word *syntax.Word, where quoting, s *scope) Word {
	if word == nil {
		return Word{}
	}
	joined := w.join(word.Parts, where, s)
	if first, isLiteral := word.Parts[0].(*syntax.Lit); !isLiteral || !strings.HasPrefix(first.Value, "~") || where == inHereDoc {
		return joined
	}
	home := s.variable("HOME")
	if rest := joined.Text[1:]; !home.Partial && (rest == "" || rest[0] == '/') {
		return Word{Text: home.Text + rest, Partial: joined.Partial}
	}
	return unknown
}

// join concatenates the expanded parts up to the first one that is not fully known. It still expands the later parts, to
// record the commands in them.
func (w *walker) join(parts []syntax.WordPart, where quoting, s *scope) Word {
	var text strings.Builder
	partial := false
	for _, part := range parts {
		expanded := w.part(part, where, s)
		if !partial {
			text.WriteString(expanded.Text)
			partial = expanded.Partial
		}
	}
	return Word{Text: text.String(), Partial: partial}
}

func (w *walker) part(part syntax.WordPart, where quoting, s *scope) Word {
	var value Word
	switch part := part.(type) {
	case *syntax.Lit:
		return Word{Text: unescape(part.Value, where)}
	case *syntax.SglQuoted:
		if part.Dollar && strings.Contains(part.Value, `\`) {
			return unknown
		}
		return Word{Text: part.Value}
	case *syntax.DblQuoted:
		return w.join(part.Parts, doubleQuoted, s)
	case *syntax.ParamExp:
		value = w.parameter(part, s)
	case *syntax.CmdSubst:
		value = w.commandOutput(part, s)
	case *syntax.ProcSubst:
		w.list(part.Stmts, s)
		return Word{Text: "/dev/fd/", Partial: true}
	default:
		w.substitutions(part, s)
		return unknown
	}
	splits := where == unquoted && strings.ContainsAny(value.Text, " \t\n")
	w.expanded += len(value.Text)
	if splits || w.expanded > MaxScript {
		return unknown
	}
	return value
}

// parameter expands $NAME, ${NAME} and ${NAME:-default}. Every other form is unknown.
func (w *walker) parameter(p *syntax.ParamExp, s *scope) Word {
	plain := p.Param != nil && !p.Excl && !p.Length && p.Index == nil && p.Slice == nil && p.Repl == nil && p.Names == 0
	if !plain || (p.Exp != nil && p.Exp.Op != syntax.DefaultUnsetOrNull) {
		w.substitutions(p, s)
		return unknown
	}
	value := s.variable(p.Param.Value)
	if p.Exp != nil && value.Text == "" {
		fallback := w.value(p.Exp.Word, s)
		// A variable that the script set to an unknown value may not be empty.
		if _, setByScript := s.variables[p.Param.Value]; !setByScript || !value.Partial {
			return fallback
		}
	}
	return value
}

// commandOutput follows a $(...), and returns what it prints.
func (w *walker) commandOutput(substitution *syntax.CmdSubst, s *scope) Word {
	before := len(w.calls)
	w.list(substitution.Stmts, s)
	return w.printedSince(before)
}

// printedSince predicts what the calls from index before on print. That is unknown unless they are a single program.
func (w *walker) printedSince(before int) Word {
	var programs []Call
	for _, call := range w.calls[before:min(len(w.calls), before+maxDirs)] {
		if len(call.Args) > 0 {
			programs = append(programs, call)
		}
	}
	if len(programs) != 1 || programs[0].DirUncertain {
		return unknown
	}
	text, known := programs[0].Dir, true
	if programs[0].Program() != "pwd" {
		text, known = w.predict(programs[0])
	}
	if !known {
		return unknown
	}
	w.createdDirs[text] = true
	return Word{Text: text}
}

func unescape(literal string, where quoting) string {
	escapable := map[quoting]string{doubleQuoted: "$`\"\\", inHereDoc: "$`\\"}[where]
	var text strings.Builder
	for i := 0; i < len(literal); i++ {
		if literal[i] == '\\' && i+1 < len(literal) && (escapable == "" || strings.IndexByte(escapable, literal[i+1]) >= 0) {
			i++
		}
		text.WriteByte(literal[i])
	}
	return text.String()
}
