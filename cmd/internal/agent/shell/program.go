package shell

import (
	"slices"
	"strings"
)

// wrapper is a program whose job is to start the one that its arguments name.
type wrapper struct {
	// valueFlags are the flags that take a value, and chdir those among them that name a folder to run in.
	valueFlags, chdirFlags string
	// operands counts the arguments of its own that follow the flags.
	operands int
}

var wrappers = map[string]wrapper{
	"env":     {valueFlags: "-u --unset -C --chdir", chdirFlags: "-C --chdir"},
	"exec":    {valueFlags: "-a"},
	"nice":    {valueFlags: "-n --adjustment"},
	"nohup":   {},
	"setsid":  {},
	"stdbuf":  {valueFlags: "-i -o -e"},
	"sudo":    {valueFlags: "-u --user -g --group -p -D --chdir", chdirFlags: "-D --chdir"},
	"time":    {valueFlags: "-f --format"},
	"timeout": {valueFlags: "-s --signal -k --kill-after", operands: 1},
	"xargs":   {valueFlags: "-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter"},
}

// GitValueFlags are git's own flags that take a value, before its subcommand.
const GitValueFlags = "-C -c --git-dir --work-tree --namespace --config-env"

// program notes a call, looking through wrappers and inner shells.
func (w *walker) program(args []Word, input *Word, s *scope) {
	if w.steps++; w.steps > maxSteps {
		w.err = errTooComplex
		return
	}
	call := Call{Args: args}
	name := call.Program()
	if outer, wraps := wrappers[name]; wraps {
		if inner, s := outer.unwrap(args[1:], s); len(inner) > 0 {
			w.program(inner, input, s)
		}
		return
	}
	switch {
	case isShell(name):
		if script := scriptOf(args[1:], input); script != nil {
			if !script.Partial {
				w.script(script.Text, s)
				return
			}
			known := w.err
			w.script(script.Text, s)
			w.err = known // the start of a script need not parse, and the call stands for the rest
		}
	case name == "git":
		s = gitScope(args[1:], s)
	case name == "make":
		options, _ := AllOptions(args[1:], "-C --directory -f --file -I -o -W")
		s = s.cdForEach(options, "-C --directory")
	case name == "go":
		options, _ := Options(args[1:], "-C")
		s = s.cdForEach(options, "-C")
	case name == "mkdir":
		_, dirs := AllOptions(args[1:], "-m --mode")
		for _, dir := range dirs {
			w.createdDirs[s.dirs[0].cd(dir).path] = true
		}
	}
	w.record(call, s)
}

func isShell(name string) bool {
	return slices.Contains([]string{"bash", "sh", "zsh", "dash", "ksh"}, name)
}

func (outer wrapper) unwrap(args []Word, s *scope) ([]Word, *scope) {
	options, rest := Options(args, outer.valueFlags)
	rest = rest[min(outer.operands, len(rest)):]
	for len(rest) > 0 && strings.Contains(rest[0].Text, "=") {
		name, value, _ := strings.Cut(rest[0].Text, "=")
		s, rest = s.withVariable(name, Word{value, rest[0].Partial}), rest[1:]
	}
	return rest, s.cdForEach(options, outer.chdirFlags)
}

// scriptOf returns what a shell is told to run, or nil when that is in a file or on an unknown stdin.
func scriptOf(args []Word, input *Word) *Word {
	options, operands := Options(args, "-o -O")
	switch {
	case Has(options, "-c") && len(operands) > 0:
		return &operands[0]
	case Has(options, "-s") || len(operands) == 0:
		return input
	}
	return nil
}

// gitScope is where git acts, which is not always where it starts.
func gitScope(args []Word, s *scope) *scope {
	options, _ := Options(args, GitValueFlags)
	s = s.cdForEach(options, "-C")
	for _, pointer := range [][2]string{{"--work-tree", "GIT_WORK_TREE"}, {"--git-dir", "GIT_DIR"}} {
		dir, given := Find(options, pointer[0])
		if !given {
			dir, given = s.variables[pointer[1]]
		}
		if given {
			return s.cd(dir)
		}
	}
	return s
}

func (s *scope) cdForEach(options []Option, names string) *scope {
	for _, option := range options {
		if slices.Contains(strings.Fields(names), option.Name) {
			s = s.cd(option.Value)
		}
	}
	return s
}
