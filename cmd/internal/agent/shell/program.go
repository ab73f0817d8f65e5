package shell

import (
	"slices"
	"strings"
)

// wrapper describes a program, such as env or sudo, that runs the command given in its arguments.
type wrapper struct {
	// valueFlags are the flags that take a value. chdirFlags are those among them whose value is the folder to run in.
	valueFlags, chdirFlags string
	// operands is the number of arguments between the flags and the command, such as timeout's duration.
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

// GitValueFlags are the flags before git's subcommand that take a value.
const GitValueFlags = "-C -c --git-dir --work-tree --namespace --config-env"

// program records the call of a program. For a wrapper or an inner shell, it records the commands that they run instead.
// input is the text on stdin, or nil if that is unknown.
func (w *walker) program(args []Word, input *Word, s *scope) {
	if !w.step() {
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
			earlierErr := w.err
			w.script(script.Text, s)
			if !script.Partial {
				return
			}
			// Only the start of the script is known, and that need not parse. The shell's own call is recorded for the rest.
			w.err = earlierErr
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

// unwrap returns the command that the wrapper runs, and the scope in which it runs.
func (outer wrapper) unwrap(args []Word, s *scope) ([]Word, *scope) {
	options, rest := Options(args, outer.valueFlags)
	rest = rest[min(outer.operands, len(rest)):]
	for len(rest) > 0 && strings.Contains(rest[0].Text, "=") {
		name, value, _ := strings.Cut(rest[0].Text, "=")
		s, rest = s.withVariable(name, Word{value, rest[0].Partial}), rest[1:]
	}
	return rest, s.cdForEach(options, outer.chdirFlags)
}

// scriptOf returns the script that a shell with these arguments runs, or nil if it comes from a file or an unknown stdin.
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

// gitScope returns the scope in which git acts, after -C, --work-tree, --git-dir and their environment variables.
func gitScope(args []Word, s *scope) *scope {
	options, _ := Options(args, GitValueFlags)
	s = s.cdForEach(options, "-C")
	for _, override := range []struct{ flag, variable string }{{"--work-tree", "GIT_WORK_TREE"}, {"--git-dir", "GIT_DIR"}} {
		dir, given := Find(options, override.flag)
		if !given {
			dir, given = s.variables[override.variable]
		}
		if given {
			return s.cd(dir)
		}
	}
	return s
}

// cdForEach changes to the folder given by each option that has one of the space-separated names, in order.
func (s *scope) cdForEach(options []Option, names string) *scope {
	for _, dir := range Values(options, names) {
		s = s.cd(dir)
	}
	return s
}
