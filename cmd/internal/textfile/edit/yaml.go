package edit

import (
	"cmp"
	"slices"
	"strings"

	"fr/cmd/internal/textfile"

	"go.yaml.in/yaml/v3"
)

// YAML changes a file's text, and keeps its comments, its order, and where it can its blank
// lines and indentation. Top-level keys that don't change stay as they were typed. name is for messages.
func YAML(name, text string, change func(top Mapping)) (string, error) {
	document, err := textfile.ParseYAML(name, text)
	if err != nil {
		return "", err
	}
	var first yaml.Node
	if document != nil && yaml.Unmarshal([]byte(text), &first) == nil && first.Line != document.Line { // an edit would drop the empty one
		return "", textfile.Invalid(name, document.Line, "a second document starts here; remove the --- line")
	}
	preamble := ""
	if document == nil { // the parser drops comments that belong to nothing
		for line := range strings.Lines(text) {
			if strings.HasPrefix(strings.TrimSpace(line), "#") {
				preamble += strings.TrimSpace(line) + "\n"
			}
		}
		document = &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	if document.Content[0].Kind != yaml.MappingNode {
		return "", textfile.Invalid(name, document.Content[0].Line, "expected `key: value` pairs here")
	}
	before, top := meaning(document), Mapping{node: document.Content[0], edit: &editing{name: name}}
	if change(top); top.edit.failure != nil {
		return "", top.edit.failure
	} else if slices.Equal(before, meaning(document)) {
		return text, nil
	}
	edited, err := encodeLike(text, document)
	return preamble + edited, err
}

// Mapping is a set of `key: value` pairs that is being edited.
type Mapping struct {
	node *yaml.Node
	edit *editing
}

// editing is what the mappings of one file have in common.
type editing struct {
	name    string
	failure error
}

// refuseShared is for a node that can't be changed without changing other keys too.
func (e *editing) refuseShared(node *yaml.Node) {
	e.failure = textfile.Invalid(e.name, node.Line, "fr would have to change a value that other keys share through an anchor").
		Then("write that value out in full, then run the command again")
}

// Has reports whether the mapping itself has the key.
func (m Mapping) Has(key string) bool { return m.index(key) >= 0 }

func (m Mapping) index(key string) int {
	for i := 0; i+1 < len(m.node.Content); i += 2 {
		if m.node.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// value returns the node of a key, made into the given kind if it is not one yet. style is for one that is still empty.
func (m Mapping) value(key string, kind yaml.Kind, style yaml.Style) *yaml.Node {
	if !m.Has(key) {
		if len(m.node.Content) == 0 {
			m.node.Style = 0 // {} grows into a block
		}
		if i := m.index("<<"); i >= 0 && kind == yaml.MappingNode { // it could hide one that is merged in
			m.edit.refuseShared(m.node.Content[i])
		}
		m.node.Content = append(m.node.Content, stringNode(key), &yaml.Node{})
	}
	i := m.index(key)
	keyNode, value := m.node.Content[i], m.node.Content[i+1]
	if value.Anchor != "" || value.Kind == yaml.AliasNode {
		m.edit.refuseShared(value)
	}
	if value.Kind != kind {
		*value = yaml.Node{Kind: kind, HeadComment: value.HeadComment, LineComment: value.LineComment, FootComment: value.FootComment}
	}
	if kind != yaml.ScalarNode && len(value.Content) == 0 {
		value.Style = style
	}
	// The encoder writes a block's comment only from its key, and any other only from the value.
	comment := strings.TrimSpace(keyNode.LineComment + " " + value.LineComment)
	if keyNode.LineComment, value.LineComment = "", ""; kind != yaml.ScalarNode && value.Style&yaml.FlowStyle == 0 {
		keyNode.LineComment = comment
	} else {
		value.LineComment = comment
	}
	return value
}

// Child returns the mapping under a key, which it adds if need be.
func (m Mapping) Child(key string) Mapping {
	return Mapping{node: m.value(key, yaml.MappingNode, 0), edit: m.edit}
}

// Set gives a key a single value.
func (m Mapping) Set(key, value string) { m.value(key, yaml.ScalarNode, 0).SetString(value) }

// Extend gives the list under a key those of the items that it lacks.
func (m Mapping) Extend(key string, items []string) {
	list := m.value(key, yaml.SequenceNode, yaml.FlowStyle)
	for _, item := range items {
		if !slices.ContainsFunc(list.Content, func(node *yaml.Node) bool { return node.Value == item }) {
			list.Content = append(list.Content, stringNode(item))
		}
	}
}

// Append adds an item, as YAML encodes it, to the list under a key.
func (m Mapping) Append(key string, item any) {
	if i := m.index("<<"); i >= 0 && !m.Has(key) { // a new list could hide one that is merged in
		m.edit.refuseShared(m.node.Content[i])
	}
	list, node := m.value(key, yaml.SequenceNode, 0), &yaml.Node{}
	m.edit.failure = cmp.Or(m.edit.failure, node.Encode(item))
	list.Content = append(list.Content, node)
}

// RemoveItems takes items out of the list under a key, and the key too if none is left.
func (m Mapping) RemoveItems(key string, remove func(*yaml.Node) bool) {
	list := m.value(key, yaml.SequenceNode, 0)
	list.Content = slices.DeleteFunc(list.Content, func(item *yaml.Node) bool {
		if item.Anchor != "" && remove(item) {
			m.edit.refuseShared(item)
		}
		return remove(item)
	})
	m.RemoveIfEmpty(key)
}

// RemoveIfEmpty removes a key whose mapping or list holds nothing.
func (m Mapping) RemoveIfEmpty(key string) {
	if i := m.index(key); i >= 0 && len(m.node.Content[i+1].Content) == 0 && m.node.Content[i+1].Value == "" {
		m.node.Content = slices.Delete(m.node.Content, i, i+2)
	}
}

func stringNode(text string) *yaml.Node {
	var node yaml.Node
	node.SetString(text)
	return &node
}
