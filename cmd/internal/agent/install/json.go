package install

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/textfile"
	"fr/cmd/internal/textfile/edit"
)

const (
	hooksKey   = "hooks"
	versionKey = "version"
)

// jsonSettings is a settings file in the format harness.JSONHooks or harness.FlatJSONHooks.
type jsonSettings struct {
	path, text    string
	root          hujson.Value
	style         edit.JSONStyle
	flat, changed bool
}

func parseJSON(path, text string, format harness.HooksFormat) (*jsonSettings, error) {
	if _, err := textfile.ParseJSONC(path, text+"\n{}"); err == nil { // the file is empty or has only comments
		text = strings.TrimLeft(strings.TrimSpace(text)+"\n{}\n", "\n")
	}
	root, err := textfile.ParseJSONC(path, text)
	if err != nil {
		return nil, err
	}
	s := &jsonSettings{path: path, text: text, root: root, flat: format == harness.FlatJSONHooks}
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
	if s.flat {
		s.style.Ensure(&s.root, 0, versionKey, hujson.Int(1))
	}
	list, err := s.list(hooksKey, r.event)
	if err != nil {
		return err
	}
	for _, group := range list.Elements {
		for entry := range group.All() {
			if hasCommand(entry, r.command()) && slices.Contains([]string{r.matcher, "", "*"}, stringMember(&group, "matcher")) {
				return nil
			}
		}
	}
	entry, err := edit.JSONValue(s.style, 3, r.entry(s.flat))
	s.style.AppendElement(list, 2, entry)
	s.changed = true
	return err
}

// section returns an object at the top of the file, which it adds if need be.
func (s *jsonSettings) section(name string) (*hujson.Value, error) {
	section := s.style.Ensure(&s.root, 0, name, &hujson.Object{})
	if section.Value.Kind() != '{' {
		return nil, s.invalidAt(section, strconv.Quote(name)+" must be an object")
	}
	return section, nil
}

// list returns a list in a section, and adds either if need be.
func (s *jsonSettings) list(sectionName, name string) (*hujson.Array, error) {
	section, err := s.section(sectionName)
	if err != nil {
		return nil, err
	}
	member := s.style.Ensure(section, 1, name, &hujson.Array{})
	list, isList := member.Value.(*hujson.Array)
	if !isList {
		return nil, s.invalidAt(member, strconv.Quote(name)+" must be a list")
	}
	return list, nil
}

// jsonHook is a hook, or a group of them, in either format.
type jsonHook struct {
	Matcher    string     `json:"matcher,omitempty"`
	Hooks      []jsonHook `json:"hooks,omitempty"`
	Type       string     `json:"type,omitempty"`
	Command    string     `json:"command,omitempty"`
	Bash       string     `json:"bash,omitempty"`
	Exec       string     `json:"exec,omitempty"`
	Args       []string   `json:"args,omitempty"`
	Timeout    int        `json:"timeout,omitempty"`
	TimeoutSec int        `json:"timeoutSec,omitempty"`
	OnFailure  string     `json:"onFailure,omitempty"`
}

func (r registration) entry(flat bool) jsonHook {
	hook := jsonHook{Type: "command"}
	switch {
	case flat && r.direct:
		hook.Exec, hook.Args = r.words[0], r.words[1:]
	case flat:
		hook.Bash = r.command()
	case r.direct:
		hook.Command, hook.Args = r.words[0], r.words[1:]
	default:
		hook.Command = r.command()
	}
	if r.blocks {
		hook.OnFailure = "block"
	}
	if flat {
		hook.Matcher, hook.TimeoutSec = r.matcher, r.timeout
		return hook
	}
	hook.Timeout = r.timeout
	return jsonHook{Matcher: r.matcher, Hooks: []jsonHook{hook}}
}

// unregister removes hooks of fr's, and each group, list and object that this leaves empty.
func (s *jsonSettings) unregister(registrations []registration) error {
	hooks := edit.Member(&s.root, hooksKey)
	for _, r := range registrations {
		emptied := edit.RemoveElements(edit.Member(hooks, r.event), func(group *hujson.Value) bool {
			isOurs := func(entry *hujson.Value) bool {
				ours := hasCommand(entry, r.command()) && stringMember(group, "matcher") == r.matcher
				s.changed = s.changed || ours
				return ours
			}
			return isOurs(group) || edit.RemoveElements(edit.Member(group, hooksKey), isOurs)
		})
		if emptied && edit.RemoveMember(hooks, r.event) {
			edit.RemoveMember(&s.root, hooksKey)
			if s.flat {
				edit.RemoveMember(&s.root, versionKey)
			}
		}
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
	return cmp.Or(stringMember(entry, "command"), stringMember(entry, "bash")) == command
}

// stringMember returns an object's member if it is a string, or else "".
func stringMember(object *hujson.Value, key string) string {
	if literal, ok := cmp.Or(edit.Member(object, key), &hujson.Value{}).Value.(hujson.Literal); ok && literal.Kind() == '"' {
		return literal.String()
	}
	return ""
}
