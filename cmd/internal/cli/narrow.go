package cli

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"
)

// narrowTo returns options that make kong skip every command except the one that args start with.
// Building the whole grammar takes about as long as running git twice.
func narrowTo(args []string) []kong.Option {
	var ignored []string
	for level := reflect.TypeFor[grammar](); len(args) > 0; args = args[1:] {
		match, siblings := findSubcommand(level, args[0])
		if match == nil {
			break
		}
		ignored = append(ignored, level.Name()+`\.(`+strings.Join(siblings, "|")+`)`)
		level = match
	}
	if ignored == nil {
		return nil
	}
	return []kong.Option{kong.IgnoreFields(`^(` + strings.Join(ignored, "|") + `)$`)}
}

// findSubcommand returns the type of level's subcommand with that name, or nil, and the field names of the other subcommands.
// It never matches a hidden command, because those (completion and the manual) need the whole grammar.
func findSubcommand(level reflect.Type, name string) (match reflect.Type, siblings []string) {
	for field := range level.Fields() {
		_, isCommand := field.Tag.Lookup("cmd")
		_, isHidden := field.Tag.Lookup("hidden")
		isNamed := cmp.Or(field.Tag.Get("name"), strings.ToLower(field.Name)) == name || (name != "" && field.Tag.Get("aliases") == name)
		if isCommand && !isHidden && isNamed {
			match = field.Type
		} else if isCommand || field.Type == reflect.TypeFor[harnessCmds]() {
			siblings = append(siblings, field.Name)
		}
	}
	return match, siblings
}
