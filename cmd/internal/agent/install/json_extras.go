package install

import (
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/textfile/edit"
)

// This file edits the parts of a JSON settings file other than its hooks.

const (
	statusLineKey = "statusLine"
	envKey        = "env"
)

// setStatusLine sets fr's status line. If a different one is set, it changes nothing and reports false.
func (s *jsonSettings) setStatusLine() bool {
	if set := edit.Member(&s.root, statusLineKey); set != nil && set.Value.Kind() != 'n' {
		return hasCommand(set, statusLineCommand)
	}
	line := s.style.Ensure(&s.root, 0, statusLineKey, &hujson.Object{})
	s.style.Ensure(line, 1, "type", hujson.String("command"))
	s.style.Ensure(line, 1, "command", hujson.String(statusLineCommand))
	s.changed = true
	return true
}

func (s *jsonSettings) removeStatusLine() {
	if hasCommand(edit.Member(&s.root, statusLineKey), statusLineCommand) {
		edit.RemoveMember(&s.root, statusLineKey)
		s.changed = true
	}
}

func (item listItem) is(element hujson.Value) bool {
	literal, ok := element.Value.(hujson.Literal)
	return ok && literal.Kind() == '"' && literal.String() == item.value
}

func (s *jsonSettings) addItems(items []listItem) error {
	for _, item := range items {
		list, err := s.list(item.section, item.name)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(list.Elements, item.is) {
			s.style.AppendElement(list, 2, hujson.Value{Value: hujson.String(item.value)})
			s.changed = true
		}
	}
	return nil
}

func (s *jsonSettings) removeItems(items []listItem) {
	for _, item := range items {
		section := edit.Member(&s.root, item.section)
		emptied := edit.RemoveElements(edit.Member(section, item.name), func(element *hujson.Value) bool {
			s.changed = s.changed || item.is(*element)
			return item.is(*element)
		})
		if emptied && edit.RemoveMember(section, item.name) {
			edit.RemoveMember(&s.root, item.section)
		}
	}
}

// setShell sets the variable that names the stand-in for the shell. It refuses to replace a program of the user's.
func (s *jsonSettings) setShell(variable, path string) error {
	env, err := s.section(envKey)
	if err != nil {
		return err
	}
	switch old := stringMember(env, variable); {
	case old == path:
	case old != "" && filepath.Base(old) != harness.ShellName:
		return refusal.New(refusal.NotRouted, "%s sets %s already, which fr needs for routing", s.path, variable).
			Then("remove it there, or leave out --route")
	default:
		s.style.Ensure(env, 1, variable, hujson.String("")).Value, s.changed = hujson.String(path), true
	}
	return nil
}

func (s *jsonSettings) unsetShell(variable string) {
	if env := edit.Member(&s.root, envKey); filepath.Base(stringMember(env, variable)) == harness.ShellName {
		if s.changed = true; edit.RemoveMember(env, variable) {
			edit.RemoveMember(&s.root, envKey)
		}
	}
}
