package install

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"fr/cmd/internal/textfile"
	"fr/cmd/internal/textfile/edit"
)

// yamlSettings is a settings file in the format harness.YAMLHooks.
type yamlSettings struct {
	path, original, text string
	// hooks maps each event to its list of entries in the original text.
	hooks map[string]yaml.Node
}

type yamlHook struct {
	Command string `yaml:"command"`
	Matcher string `yaml:"matcher,omitempty"`
	Timeout int    `yaml:"timeout"`
}

func parseYAML(path, text string) (*yamlSettings, error) {
	parsed, err := textfile.YAML[struct{ Hooks map[string]yaml.Node }](path, text, textfile.AnyKeys)
	return &yamlSettings{path: path, original: text, text: text, hooks: parsed.Hooks}, err
}

func (s *yamlSettings) register(r registration) (err error) {
	list, present := s.hooks[r.event]
	if present && list.ShortTag() != "!!null" && list.Kind != yaml.SequenceNode {
		return textfile.Invalid(s.path, list.Line, "%s must be a list, written out here rather than as a YAML alias", r.event)
	}
	if !slices.ContainsFunc(list.Content, r.isEntry) {
		s.text, err = edit.YAML(s.path, s.text, func(top edit.Mapping) {
			top.Child(hooksKey).Append(r.event, yamlHook{r.command(), r.matcher, r.timeout})
		})
	}
	return err
}

func (r registration) isEntry(node *yaml.Node) bool {
	var entry struct{ Command string }
	return node.Decode(&entry) == nil && entry.Command == r.command()
}

func (s *yamlSettings) unregister(registrations []registration) (err error) {
	s.text, err = edit.YAML(s.path, s.text, func(top edit.Mapping) {
		for _, r := range registrations {
			if top.Has(hooksKey) && slices.ContainsFunc(s.hooks[r.event].Content, r.isEntry) {
				top.Child(hooksKey).RemoveItems(r.event, r.isEntry)
				top.RemoveIfEmpty(hooksKey)
			}
		}
	})
	return err
}

func (s *yamlSettings) result() (string, bool) { return s.text, s.text != s.original }
