package shell

import (
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// simpleCommand follows a command that consists of assignments and words: a function call, a builtin or a program.
func (w *walker) simpleCommand(command *syntax.CallExpr, input *Word, s *scope) outcome {
	args := make([]Word, len(command.Args))
	for i, arg := range command.Args {
		args[i] = w.word(arg, s)
	}
	withAssignments := w.assign(command.Assigns, s)
	if len(args) == 0 {
		return anyStatus(withAssignments)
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
	before := len(w.calls)
	w.program(args, input, withAssignments)
	if len(args) > 1 && args[0] == (Word{Text: "fr"}) && args[1] == (Word{Text: "cd"}) {
		// It changes to the folder that it would print, and fails in a shell that lacks the function from `fr shell-init`.
		return outcome{succeeded: s.cd(w.printedSince(before)), failed: s}
	}
	return anyStatus(s)
}

// builtin follows the builtins that change the state of the shell. It reports false for any other command.
func (w *walker) builtin(args []Word, s *scope) (result outcome, isBuiltin bool) {
	_, operands := Options(args[1:], "")
	switch args[0] {
	case Word{Text: "cd"}:
		return w.changeDir(operands, s), true
	case Word{Text: "pushd"}:
		stacked := *s
		stacked.pushed = s
		result = w.changeDir(operands, &stacked)
		if result.failed != nil {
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

// changeDir follows a cd. It assumes that the cd succeeds if the folder exists. Otherwise the cd may fail, and later
// commands may run in the old folder or the new one.
func (w *walker) changeDir(operands []Word, s *scope) outcome {
	dir := s.variable("HOME")
	if len(operands) > 0 {
		dir = operands[0]
	}
	if dir == (Word{Text: "-"}) {
		if len(s.previous) > 0 {
			return outcome{succeeded: s.movedTo(s.previous)}
		}
		dir = unknown
	}
	moved := s.cd(dir)
	if dir.Partial || slices.ContainsFunc(moved.dirs, w.isMissing) {
		return outcome{moved, s}
	}
	return outcome{succeeded: moved}
}

// isMissing reports whether a folder neither exists nor is created earlier in the script.
func (w *walker) isMissing(dir workDir) bool {
	info, err := os.Stat(dir.path)
	return !w.createdDirs[dir.path] && (err != nil || !info.IsDir())
}

func isPartial(word Word) bool { return word.Partial }
