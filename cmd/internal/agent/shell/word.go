package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxValue keeps a script from doubling a variable until memory runs out. It is longer than any path.
const maxValue = 8 << 10

var unknown = Word{Partial: true}

// quoting is where in a word a part stands.
type quoting int

const (
	unquoted quoting = iota
	// inAssignment is bare, but not split at spaces.
	inAssignment
	doubleQuoted
	inHereDoc
)

// The expand package is no help here: it has no notion of a value that is unknown.
func (w *walker) word(word *syntax.Word, s *scope) Word { return w.expand(word, unquoted, s) }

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

func (w *walker) join(parts []syntax.WordPart, where quoting, s *scope) Word {
	var text strings.Builder
	partial := false
	for _, part := range parts {
		if expanded := w.part(part, where, s); !partial {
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
	if w.expanded += len(value.Text); splits || w.expanded > MaxScript {
		return unknown
	}
	return value
}

// parameter knows $NAME, ${NAME} and ${NAME:-default}.
func (w *walker) parameter(p *syntax.ParamExp, s *scope) Word {
	plain := p.Param != nil && !p.Excl && !p.Length && p.Index == nil && p.Slice == nil && p.Repl == nil && p.Names == 0
	if !plain || (p.Exp != nil && p.Exp.Op != syntax.DefaultUnsetOrNull) {
		w.substitutions(p, s)
		return unknown
	}
	value := s.variable(p.Param.Value)
	if _, scripted := s.variables[p.Param.Value]; p.Exp != nil && value.Text == "" {
		if fallback := w.value(p.Exp.Word, s); !scripted || !value.Partial {
			return fallback
		}
	}
	return value
}

// commandOutput follows a $(...).
func (w *walker) commandOutput(substitution *syntax.CmdSubst, s *scope) Word {
	before := len(w.calls)
	w.list(substitution.Stmts, s)
	return w.printedSince(before)
}

// printedSince asks the oracle what the calls from that index on print, if they are a single program.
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
