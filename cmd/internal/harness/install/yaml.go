package install

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"fr/cmd/internal/textfile"
)

// yamlSettings is Hermes's config.yaml. The encoder drops blank lines and
// changes indentation, so only the lines of the hooks setting go through it.
type yamlSettings struct {
	path string
	// before and after are the lines around those that document holds.
	before, after string
	document      *yaml.Node
	changed       bool
}

func parseYAML(path, text string) (*yamlSettings, error) {
	if _, err := textfile.YAML[map[string]yaml.Node](path, text, textfile.AnyKeys); err != nil {
		return nil, err
	}
	whole, err := decodeMapping(text)
	if err != nil {
		return nil, textfile.Invalid(path, 0, "%v", err)
	}
	s := &yamlSettings{path: path, document: whole}
	if whole.Content[0].Style == yaml.FlowStyle {
		return s, nil
	}
	before, section, after := cutSection(text, whole.Content[0])
	if part, err := decodeMapping(section); err == nil { // it may use an anchor from elsewhere
		s.before, s.document, s.after = before, part, after
	}
	return s, nil
}

func decodeMapping(text string) (*yaml.Node, error) {
	var document yaml.Node
	err := yaml.Unmarshal([]byte(text), &document)
	if err == nil && (document.IsZero() || document.Content[0].Tag == "!!null") {
		return &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}, nil
	}
	return &document, err
}

// cutSection splits off the lines of the hooks setting. Without one, the section is empty and ends the document.
func cutSection(text string, root *yaml.Node) (before, section, after string) {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	lines := slices.Collect(strings.Lines(text))
	end := slices.IndexFunc(lines, func(line string) bool { return strings.TrimRight(line, " \n") == "..." })
	if end < 0 {
		end = len(lines)
	}
	start := end
	if i := keyIndex(root, hooksKey); i >= 0 {
		if start = min(root.Content[i].Line-1, end); i+2 < len(root.Content) {
			end = max(start, min(root.Content[i+2].Line-1, end))
		}
		for end > start+1 && (strings.TrimSpace(lines[end-1]) == "" || strings.HasPrefix(lines[end-1], "#")) {
			end--
		}
	}
	return strings.Join(lines[:start], ""), strings.Join(lines[start:end], ""), strings.Join(lines[end:], "")
}

func keyIndex(mapping *yaml.Node, key string) int {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// ensure returns the value of a key, which it adds if need be.
func (s *yamlSettings) ensure(mapping *yaml.Node, key string, kind yaml.Kind, shape string) (*yaml.Node, error) {
	if keyIndex(mapping, key) < 0 {
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &yaml.Node{Kind: kind})
	}
	i := keyIndex(mapping, key)
	name, value := mapping.Content[i], mapping.Content[i+1]
	if value.Tag != "!!null" && value.Kind != kind {
		return nil, textfile.Invalid(s.path, strings.Count(s.before, "\n")+value.Line, "%s must be %s, written in place", key, shape)
	}
	if len(value.Content) == 0 { // such as {} or null
		name.LineComment += value.LineComment
		*value = yaml.Node{Kind: kind, Anchor: value.Anchor, HeadComment: value.HeadComment, FootComment: value.FootComment}
	}
	return value, nil
}

func (s *yamlSettings) register(r registration) error {
	hooks, err := s.ensure(s.document.Content[0], hooksKey, yaml.MappingNode, "a mapping")
	if err != nil {
		return err
	}
	list, err := s.ensure(hooks, r.event, yaml.SequenceNode, "a list")
	if err != nil || slices.ContainsFunc(list.Content, r.isEntry) {
		return err
	}
	entry := &yaml.Node{}
	list.Content, s.changed = append(list.Content, entry), true
	return entry.Encode(struct {
		Command string `yaml:"command"`
		Matcher string `yaml:"matcher,omitempty"`
		Timeout int    `yaml:"timeout"`
	}{r.command, r.matcher, r.timeout})
}

func (r registration) isEntry(entry *yaml.Node) bool {
	i := keyIndex(entry, "command")
	return i >= 0 && entry.Content[i+1].Value == r.command
}

func (s *yamlSettings) unregister(registrations []registration) {
	root := s.document.Content[0]
	h := keyIndex(root, hooksKey)
	if h < 0 {
		return
	}
	hooks := root.Content[h+1]
	for _, r := range registrations {
		i := keyIndex(hooks, r.event)
		if i < 0 || !slices.ContainsFunc(hooks.Content[i+1].Content, r.isEntry) {
			continue
		}
		list := hooks.Content[i+1]
		if list.Content, s.changed = slices.DeleteFunc(list.Content, r.isEntry), true; len(list.Content) == 0 {
			hooks.Content = slices.Delete(hooks.Content, i, i+2)
		}
	}
	if s.changed && len(hooks.Content) == 0 {
		root.Content = slices.Delete(root.Content, h, h+2)
	}
}

func (s *yamlSettings) result() (string, bool, error) {
	var section bytes.Buffer
	if len(s.document.Content[0].Content) > 0 {
		encoder := yaml.NewEncoder(&section)
		encoder.SetIndent(2)
		if err := errors.Join(encoder.Encode(s.document), encoder.Close()); err != nil {
			return "", false, err
		}
	}
	text := s.before + section.String() + s.after
	if _, err := decodeMapping(text); err != nil && s.changed {
		return "", false, textfile.Invalid(s.path, 0, "fr can't edit the hooks in this layout").Then("start each top-level key in the first column, then run the command again")
	}
	return text, s.changed, nil
}
