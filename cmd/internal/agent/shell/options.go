package shell

import (
	"slices"
	"strings"
)

// Option is one flag of a program, such as -C or --chdir, with its value if it takes one.
type Option struct {
	Name  string
	Value Word
}

// Options reads the flags before the first operand, as getopt would. valued
// lists, with spaces between them, the flags that take a value.
func Options(args []Word, valued string) (options []Option, rest []Word) {
	options, rest, _ = leadingOptions(args, strings.Fields(valued))
	return options, rest
}

// AllOptions is Options for a program whose flags may follow its operands.
func AllOptions(args []Word, valued string) (options []Option, operands []Word) {
	names := strings.Fields(valued)
	for {
		found, rest, ended := leadingOptions(args, names)
		if options = append(options, found...); ended || len(rest) == 0 {
			return options, append(operands, rest...)
		}
		operands, args = append(operands, rest[0]), rest[1:]
	}
}

// Find returns the value of the last option that has one of the names, which have spaces between them.
func Find(options []Option, names string) (Word, bool) {
	wanted := strings.Fields(names)
	for _, option := range slices.Backward(options) {
		if slices.Contains(wanted, option.Name) {
			return option.Value, true
		}
	}
	return Word{}, false
}

// Has reports whether Find finds one.
func Has(options []Option, names string) bool {
	_, found := Find(options, names)
	return found
}

// leadingOptions also reports whether a -- ended them.
func leadingOptions(args []Word, valued []string) (options []Option, rest []Word, ended bool) {
	for len(args) > 0 && isOption(args[0]) {
		arg := args[0]
		if args = args[1:]; arg.Text == "--" {
			return options, args, true
		}
		found, wantsNext := splitOption(arg, valued)
		if wantsNext && len(args) > 0 {
			found[len(found)-1].Value, args = args[0], args[1:]
		}
		options = append(options, found...)
	}
	return options, args, false
}

// splitOption takes one argument apart: --name, --name=value, or a cluster such as -xvf or -Cdir.
func splitOption(arg Word, valued []string) (options []Option, wantsNext bool) {
	if strings.HasPrefix(arg.Text, "--") {
		name, value, attached := strings.Cut(arg.Text, "=")
		return []Option{{name, Word{value, arg.Partial}}}, !attached && slices.Contains(valued, name)
	}
	for i := 1; i < len(arg.Text); i++ {
		name := "-" + arg.Text[i:i+1]
		if slices.Contains(valued, name) {
			value := Word{arg.Text[i+1:], arg.Partial}
			return append(options, Option{name, value}), value == Word{}
		}
		options = append(options, Option{Name: name})
	}
	return options, false
}

func isOption(word Word) bool { return len(word.Text) > 1 && word.Text[0] == '-' }
