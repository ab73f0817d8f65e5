package install

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"fr/cmd/internal/textfile"
	"fr/cmd/internal/textfile/edit"
)

const (
	hooksKey      = "hooks"
	statusLineKey = "statusLine"
)

// jsonSettings is a settings file in the format harness.JSONHooks.
type jsonSettings struct {
	path, text string
	root       hujson.Value
	style      edit.JSONStyle
	changed    bool
}

func parseJSON(path, text string) (*jsonSettings, error) {
	if _, err := textfile.ParseJSONC(path, text+"\n{}"); err == nil { // the file is empty or has only comments
		text = strings.TrimLeft(strings.TrimSpace(text)+"\n{}\n", "\n")
	}
	root, err := textfile.ParseJSONC(path, text)
	if err != nil {
		return nil, err
	}
	s := &jsonSettings{path: path, text: text, root: root}
	object, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, s.invalidAt(&root, "expected an object of settings")
	}
	s.style = edit.StyleOf(object)
	return s, nil
}

func (s *jsonSettings) invalidAt(at *hujson.Value, cause string) error {
	return textfile.Invalid(s.path, textfile.LineAt(s.text, at.StartOffset), "%s", cause)
}

func (s *jsonSettings) register(r registration) error {
	hooks := s.style.Ensure(&s.root, 0, hooksKey, &hujson.Object{})
	if hooks.Value.Kind() != '{' {
		return s.invalidAt(hooks, `"hooks" must be an object`)
	}
	groups := s.style.Ensure(hooks, 1, r.event, &hujson.Array{})
	list, ok := groups.Value.(*hujson.Array)
	if !ok {
		return s.invalidAt(groups, strconv.Quote(r.event)+" must be a list")
	}
	for _, group := range list.Elements {
		for entry := range group.All() {
			if hasCommand(entry, r.command) && slices.Contains([]string{r.matcher, "", "*"}, stringMember(&group, "matcher")) {
				return nil
			}
		}
	}
	type hook struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int    `json:"timeout"`
	}
	group, err := edit.JSONValue(s.style, 3, struct {
		Matcher string `json:"matcher,omitempty"`
		Hooks   []hook `json:"hooks"`
	}{r.matcher, []hook{{"command", r.command, r.timeout}}})
	s.style.AppendElement(list, 2, group)
	s.changed = true
	return err
}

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

// unregister removes fr's hooks and status line, and each group, list and object that this leaves empty.
func (s *jsonSettings) unregister(registrations []registration) error {
	hooks := edit.Member(&s.root, hooksKey)
	for _, r := range registrations {
		emptied := edit.RemoveElements(edit.Member(hooks, r.event), func(group *hujson.Value) bool {
			return edit.RemoveElements(edit.Member(group, hooksKey), func(entry *hujson.Value) bool {
				ours := hasCommand(entry, r.command) && stringMember(group, "matcher") == r.matcher
				s.changed = s.changed || ours
				return ours
			})
		})
		if emptied && edit.RemoveMember(hooks, r.event) {
			edit.RemoveMember(&s.root, hooksKey)
		}
	}
	if hasCommand(edit.Member(&s.root, statusLineKey), statusLineCommand) {
		edit.RemoveMember(&s.root, statusLineKey)
		s.changed = true
	}
	return nil
}

func (s *jsonSettings) result() (string, bool) {
	text := s.root.String()
	if strings.TrimSpace(text) == "{}" {
		text = ""
	}
	return text, s.changed
}

func hasCommand(entry *hujson.Value, command string) bool {
	return stringMember(entry, "command") == command
}

// stringMember returns an object's member if it is a string, or else "".
func stringMember(object *hujson.Value, key string) string {
	if literal, ok := cmp.Or(edit.Member(object, key), &hujson.Value{}).Value.(hujson.Literal); ok && literal.Kind() == '"' {
		return literal.String()
	}
	return ""
}
