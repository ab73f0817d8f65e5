package install

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"fr/cmd/internal/textfile"
)

const (
	hooksKey      = "hooks"
	statusLineKey = "statusLine"
)

// jsonSettings is the settings of Claude Code or Codex.
type jsonSettings struct {
	path, text string
	root       hujson.Value
	style      jsonStyle
	changed    bool
}

func parseJSON(path, text string) (*jsonSettings, error) {
	if err := textfile.CheckNesting(path, text); err != nil {
		return nil, err
	}
	if _, err := hujson.Parse([]byte(text + "\n{}")); err == nil { // it has only comments, if anything
		text = strings.TrimLeft(strings.TrimSpace(text)+"\n{}\n", "\n")
	}
	root, err := hujson.Parse([]byte(text))
	if err != nil {
		line, cause := 0, err.Error()
		if found := regexp.MustCompile(`line (\d+), column \d+: (.*)`).FindStringSubmatch(cause); found != nil {
			line, _ = strconv.Atoi(found[1])
			cause = found[2]
		}
		return nil, textfile.Invalid(path, line, "%s", cause)
	}
	s := &jsonSettings{path: path, text: text, root: root}
	object, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, s.mistake(&root, "expected an object of settings")
	}
	s.style = styleOf(object)
	return s, nil
}

func (s *jsonSettings) mistake(at *hujson.Value, cause string) error {
	return textfile.Invalid(s.path, 1+strings.Count(s.text[:at.StartOffset], "\n"), "%s", cause)
}

func (s *jsonSettings) register(r registration) error {
	hooks := s.style.ensure(&s.root, 0, hooksKey, &hujson.Object{})
	if hooks.Value.Kind() != '{' {
		return s.mistake(hooks, `"hooks" must be an object`)
	}
	groups := s.style.ensure(hooks, 1, r.event, &hujson.Array{})
	list, ok := groups.Value.(*hujson.Array)
	if !ok {
		return s.mistake(groups, strconv.Quote(r.event)+" must be a list")
	}
	for _, group := range list.Elements {
		for entry := range group.All() {
			if runs(entry, r.command) && slices.Contains([]string{r.matcher, "", "*"}, textOf(&group, "matcher")) {
				return nil
			}
		}
	}
	type entry struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int    `json:"timeout"`
	}
	group, err := jsonValue(s.style, 3, struct {
		Matcher string  `json:"matcher,omitempty"`
		Hooks   []entry `json:"hooks"`
	}{r.matcher, []entry{{"command", r.command, r.timeout}}})
	s.style.appendElement(list, 2, group)
	s.changed = true
	return err
}

// setStatusLine reports false when another one is set.
func (s *jsonSettings) setStatusLine() bool {
	if set := member(&s.root, statusLineKey); set != nil && set.Value.Kind() != 'n' {
		return runs(set, statusCommand)
	}
	line := s.style.ensure(&s.root, 0, statusLineKey, &hujson.Object{})
	s.style.ensure(line, 1, "type", hujson.String("command"))
	s.style.ensure(line, 1, "command", hujson.String(statusCommand))
	s.changed = true
	return true
}

// unregister also removes each group, list and object that it leaves empty.
func (s *jsonSettings) unregister(registrations []registration) error {
	hooks := member(&s.root, hooksKey)
	for _, r := range registrations {
		emptied := removeElements(member(hooks, r.event), func(group *hujson.Value) bool {
			return removeElements(member(group, hooksKey), func(entry *hujson.Value) bool {
				ours := runs(entry, r.command) && textOf(group, "matcher") == r.matcher
				s.changed = s.changed || ours
				return ours
			})
		})
		if emptied && removeMember(hooks, r.event) {
			removeMember(&s.root, hooksKey)
		}
	}
	if runs(member(&s.root, statusLineKey), statusCommand) {
		removeMember(&s.root, statusLineKey)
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

func runs(entry *hujson.Value, command string) bool { return textOf(entry, "command") == command }

// textOf returns a member that is a string, or "".
func textOf(object *hujson.Value, key string) string {
	if literal, ok := cmp.Or(member(object, key), &hujson.Value{}).Value.(hujson.Literal); ok && literal.Kind() == '"' {
		return literal.String()
	}
	return ""
}
