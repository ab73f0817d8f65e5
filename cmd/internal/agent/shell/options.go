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

// Options parses the flags before the first operand, as getopt would. valueFlags is a space-separated list of the flags
// that take a value.
func Options(args []Word, valueFlags string) (options []Option, rest []Word) {
	options, rest, _ = leadingOptions(args, strings.Fields(valueFlags))
	return options, rest
}

// AllOptions is Options for a program whose flags may follow its operands.
func AllOptions(args []Word, valueFlags string) (options []Option, operands []Word) {
	names := strings.Fields(valueFlags)
	for {
		found, rest, ended := leadingOptions(args, names)
		options = append(options, found...)
		if ended || len(rest) == 0 {
			return options, append(operands, rest...)
		}
		operands, args = append(operands, rest[0]), rest[1:]
	}
}

// Values returns, in order, the values of the options that have one of the space-separated names.
func Values(options []Option, names string) (values []Word) {
	wanted := strings.Fields(names)
	for _, option := range options {
		if slices.Contains(wanted, option.Name) {
			values = append(values, option.Value)
		}
	}
	return values
}

// Find returns the last of Values, which is the one that most programs use.
func Find(options []Option, names string) (Word, bool) {
	if values := Values(options, names); len(values) > 0 {
		return values[len(values)-1], true
	}
	return Word{}, false
}

// Has reports whether an option has one of the space-separated names.
func Has(options []Option, names string) bool { return len(Values(options, names)) > 0 }

// leadingOptions implements Options. It also reports whether the options ended with "--".
func leadingOptions(args []Word, valueFlags []string) (options []Option, rest []Word, ended bool) {
	for len(args) > 0 && isOption(args[0]) {
		arg := args[0]
		args = args[1:]
		if arg.Text == "--" {
			return options, args, true
		}
		found, wantsNext := splitOption(arg, valueFlags)
		if wantsNext && len(args) > 0 {
			found[len(found)-1].Value, args = args[0], args[1:]
		}
		options = append(options, found...)
	}
	return options, args, false
}

// splitOption parses one argument: --name, --name=value, or a cluster such as -xvf or -Cdir. wantsNext means that the next
// argument is the value of the last option.
func splitOption(arg Word, valueFlags []string) (options []Option, wantsNext bool) {
	if strings.HasPrefix(arg.Text, "--") {
		name, value, attached := strings.Cut(arg.Text, "=")
		return []Option{{name, Word{value, arg.Partial}}}, !attached && slices.Contains(valueFlags, name)
	}
	for i := 1; i < len(arg.Text); i++ {
		name := "-" + arg.Text[i:i+1]
		if slices.Contains(valueFlags, name) {
			value := Word{arg.Text[i+1:], arg.Partial}
			return append(options, Option{name, value}), value == Word{}
		}
		options = append(options, Option{Name: name})
	}
	return options, false
}

func isOption(word Word) bool { return len(word.Text) > 1 && word.Text[0] == '-' }

// InList reports whether a word is in a space-separated list.
func InList(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
