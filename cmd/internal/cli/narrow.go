package cli

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"
)

// narrowTo leaves out of the grammar every command but the one that args start
// with. Building them all takes as long as two calls of git.
func narrowTo(args []string) []kong.Option {
	var others []string
	for level := reflect.TypeFor[grammar](); len(args) > 0; args = args[1:] {
		named, siblings := commandIn(level, args[0])
		if named == nil {
			break
		}
		others = append(others, level.Name()+`\.(`+strings.Join(siblings, "|")+`)`)
		level = named
	}
	if others == nil {
		return nil
	}
	return []kong.Option{kong.IgnoreFields(`^(` + strings.Join(others, "|") + `)$`)}
}

// commandIn returns the type of the subcommand with that name, or nil, and the fields that hold the others.
func commandIn(level reflect.Type, name string) (named reflect.Type, siblings []string) {
	for field := range level.Fields() {
		_, isCommand := field.Tag.Lookup("cmd")
		_, describesTheRest := field.Tag.Lookup("hidden")
		if isCommand && !describesTheRest && cmp.Or(field.Tag.Get("name"), strings.ToLower(field.Name)) == name {
			named = field.Type
		} else if isCommand || field.Type == reflect.TypeFor[harnessCmds]() {
			siblings = append(siblings, field.Name)
		}
	}
	return named, siblings
}
