package shell

import (
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (w *walker) simpleCommand(command *syntax.CallExpr, input *Word, s *scope) outcome {
	args := make([]Word, len(command.Args))
	for i, arg := range command.Args {
		args[i] = w.word(arg, s)
	}
	prefixed := w.assign(command.Assigns, s)
	if len(args) == 0 {
		return anyStatus(prefixed)
	}
	if body, defined := w.functions[args[0].Text]; defined {
		delete(w.functions, args[0].Text) // a recursive call is not followed
		defer func() { w.functions[args[0].Text] = body }()
		return w.stmt(body, s)
	}
	for len(args) > 1 && (args[0].Text == "builtin" || args[0].Text == "command") && !isOption(args[1]) {
		args = args[1:]
	}
	if result, isBuiltin := w.builtin(args, s); isBuiltin {
		return result
	}
	w.program(args, input, prefixed)
	return anyStatus(s)
}

// builtin follows the commands that change the shell itself.
func (w *walker) builtin(args []Word, s *scope) (result outcome, isBuiltin bool) {
	_, operands := Options(args[1:], "")
	switch name := args[0]; name {
	case Word{Text: "cd"}:
		return w.changeDir(operands, s), true
	case Word{Text: "pushd"}:
		stacked := *s
		stacked.pushed = s
		if result = w.changeDir(operands, &stacked); result.failed != nil {
			result.failed = s
		}
		return result, true
	case Word{Text: "popd"}:
		if s.pushed == nil {
			return anyStatus(s), true
		}
		back := s.movedTo(s.pushed.dirs)
		back.pushed = s.pushed.pushed
		return anyStatus(back), true
	case Word{Text: "exit"}:
		return outcome{}, true
	case Word{Text: "read"}, Word{Text: "unset"}:
		for _, variable := range operands {
			s = s.withVariable(variable.Text, unknown)
		}
		return anyStatus(s), true
	case Word{Text: "eval"}:
		if !slices.ContainsFunc(args, isPartial) {
			return w.script(strings.Join(Texts(args[1:]), " "), s), true
		}
	}
	return outcome{}, false
}

// changeDir takes a cd to succeed if its folder is there. Otherwise what follows may run in either.
func (w *walker) changeDir(operands []Word, s *scope) outcome {
	target := s.variable("HOME")
	if len(operands) > 0 {
		target = operands[0]
	}
	if target == (Word{Text: "-"}) {
		if len(s.previous) > 0 {
			return outcome{succeeded: s.movedTo(s.previous)}
		}
		target = unknown
	}
	moved := s.cd(target)
	if target.Partial || slices.ContainsFunc(moved.dirs, w.isMissing) {
		return outcome{moved, s}
	}
	return outcome{succeeded: moved}
}

func (w *walker) isMissing(p workDir) bool {
	info, err := os.Stat(p.path)
	return !w.createdDirs[p.path] && (err != nil || !info.IsDir())
}

func isPartial(word Word) bool { return word.Partial }
