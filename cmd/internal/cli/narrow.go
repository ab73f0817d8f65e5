package cli

import (
	"reflect"
	"strings"

	"github.com/alecthomas/kong"
)

// narrowTo leaves the other commands out of the grammar when args start with
// one. Building them all takes as long as two calls of git.
func narrowTo(args []string) []kong.Option {
	var others []string
	named := false
	for field := range reflect.TypeFor[grammar]().Fields() {
		_, isCommand := field.Tag.Lookup("cmd")
		_, describesTheRest := field.Tag.Lookup("hidden")
		if isCommand && !describesTheRest && strings.ToLower(field.Name) == args[0] {
			named = true
		} else if isCommand || field.Anonymous {
			others = append(others, field.Name)
		}
	}
	if !named {
		return nil
	}
	return []kong.Option{kong.IgnoreFields(`^grammar\.(` + strings.Join(others, "|") + `)$`)}
}
