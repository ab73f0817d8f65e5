package textfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// EditYAML changes a file's text, and keeps its comments, its order, and where
// it can its blank lines and indentation. name is for messages.
func EditYAML(name, text string, change func(top Mapping)) (string, error) {
	document, err := soleDocument(name, text)
	if err != nil {
		return "", err
	}
	preamble := ""
	if len(document.Content) == 0 || isNull(document.Content[0]) { // the parser drops comments that belong to nothing
		for line := range strings.Lines(text) {
			if strings.HasPrefix(strings.TrimSpace(line), "#") {
				preamble += strings.TrimSpace(line) + "\n"
			}
		}
		document = &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	if document.Content[0].Kind != yaml.MappingNode {
		return "", Invalid(name, document.Content[0].Line, "expected `key: value` pairs here")
	}
	var shared *yaml.Node
	top := Mapping{node: document.Content[0], shared: &shared}
	if change(top); shared != nil {
		return "", Invalid(name, shared.Line, "fr would have to change a value that other keys share through an anchor").
			Then("write that value out in full, then run the command again")
	}
	edited, err := encodeLike(text, document)
	return preamble + edited, err
}

// Mapping is a set of `key: value` pairs that is being edited.
type Mapping struct {
	node *yaml.Node
	// shared is set to a node that can't be changed without changing other keys too.
	shared **yaml.Node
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

// value returns the node of a key, made into the given kind if it is not one yet.
func (m Mapping) value(key string, kind yaml.Kind) *yaml.Node {
	if !m.Has(key) {
		if len(m.node.Content) == 0 {
			m.node.Style = 0 // {} grows into a block
		}
		if i := m.index("<<"); i >= 0 && kind == yaml.MappingNode { // it could hide one that is merged in
			*m.shared = m.node.Content[i]
		}
		m.node.Content = append(m.node.Content, stringNode(key), &yaml.Node{})
	}
	i := m.index(key)
	keyNode, value := m.node.Content[i], m.node.Content[i+1]
	if value.Anchor != "" || value.Kind == yaml.AliasNode {
		*m.shared = value
	}
	if value.Kind != kind {
		*value = yaml.Node{Kind: kind, HeadComment: value.HeadComment, LineComment: value.LineComment, FootComment: value.FootComment}
		if kind == yaml.SequenceNode {
			value.Style = yaml.FlowStyle
		}
	}
	// The encoder writes a block's comment only from its key, and any other only from the value.
	comment := strings.TrimSpace(keyNode.LineComment + " " + value.LineComment)
	if keyNode.LineComment, value.LineComment = "", ""; kind != yaml.ScalarNode && (value.Style&yaml.FlowStyle == 0 || len(value.Content) == 0 && kind == yaml.MappingNode) {
		keyNode.LineComment = comment
	} else {
		value.LineComment = comment
	}
	return value
}

// Child returns the mapping under a key, which it adds if need be.
func (m Mapping) Child(key string) Mapping {
	return Mapping{node: m.value(key, yaml.MappingNode), shared: m.shared}
}

// Set gives a key a single value.
func (m Mapping) Set(key, value string) { m.value(key, yaml.ScalarNode).SetString(value) }

// Extend gives the list under a key those of the items that it lacks.
func (m Mapping) Extend(key string, items []string) {
	list := m.value(key, yaml.SequenceNode)
	for _, item := range items {
		if !slices.ContainsFunc(list.Content, func(node *yaml.Node) bool { return node.Value == item }) {
			list.Content = append(list.Content, stringNode(item))
		}
	}
}

func stringNode(text string) *yaml.Node {
	var node yaml.Node
	node.SetString(text)
	return &node
}
