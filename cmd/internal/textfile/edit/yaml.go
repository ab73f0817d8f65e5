package edit

import (
	"cmp"
	"slices"
	"strings"

	"fr/cmd/internal/textfile"

	"go.yaml.in/yaml/v3"
)

// YAML applies change to a file's text and returns the new text. It keeps comments and the order of keys, and where possible
// blank lines and indentation. Top-level keys that don't change stay exactly as they were typed. name identifies the file in
// errors.
func YAML(name, text string, change func(top Mapping)) (string, error) {
	document, err := textfile.ParseYAML(name, text)
	if err != nil {
		return "", err
	}
	var first yaml.Node
	// An empty document before the real one is refused, because an edit would drop it and its comments.
	if document != nil && yaml.Unmarshal([]byte(text), &first) == nil && first.Line != document.Line {
		return "", textfile.Invalid(name, document.Line, "a second document starts here; remove the --- line")
	}
	preamble := ""
	if document == nil { // the parser drops the comments of a file that has no content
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
	before, top := contentOf(document), Mapping{node: document.Content[0], edit: &editState{name: name}}
	change(top)
	if top.edit.failure != nil {
		return "", top.edit.failure
	} else if slices.Equal(before, contentOf(document)) {
		return text, nil
	}
	edited, err := encodeLike(text, document)
	return preamble + edited, err
}

// Mapping is a set of `key: value` pairs that is being edited.
type Mapping struct {
	node *yaml.Node
	edit *editState
}

// editState is shared by all the Mappings of one file. If failure is set, YAML returns it and discards the edit.
type editState struct {
	name    string
	failure error
}

// refuseShared fails the edit because changing node would change other keys too.
func (e *editState) refuseShared(node *yaml.Node) {
	e.failure = textfile.Invalid(e.name, node.Line, "fr would have to change a value that other keys share through an anchor").
		Then("write that value out in full, then run the command again")
}

// Has reports whether the mapping has the key. Keys that "<<" merges in don't count.
func (m Mapping) Has(key string) bool { return m.index(key) >= 0 }

func (m Mapping) index(key string) int {
	for i := 0; i+1 < len(m.node.Content); i += 2 {
		if m.node.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// value returns the node under a key. It adds the key if it is missing, and replaces a node of another kind with an empty
// one. style applies only to a mapping or list that is empty.
func (m Mapping) value(key string, kind yaml.Kind, style yaml.Style) *yaml.Node {
	if !m.Has(key) {
		if len(m.node.Content) == 0 {
			m.node.Style = 0 // an empty {} becomes a block mapping when it gets a key
		}
		if i := m.index("<<"); i >= 0 && kind == yaml.MappingNode { // a new mapping could override one that is merged in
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
	// The encoder takes the line comment of a block mapping or list from its key, and any other line comment from the value.
	comment := strings.TrimSpace(keyNode.LineComment + " " + value.LineComment)
	keyNode.LineComment, value.LineComment = "", ""
	if kind != yaml.ScalarNode && value.Style&yaml.FlowStyle == 0 {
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

// Set sets a key to a string.
func (m Mapping) Set(key, value string) { m.value(key, yaml.ScalarNode, 0).SetString(value) }

// Extend appends each item to the list under a key, unless the list already has it.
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
	if i := m.index("<<"); i >= 0 && !m.Has(key) { // a new list could override one that is merged in
		m.edit.refuseShared(m.node.Content[i])
	}
	list, node := m.value(key, yaml.SequenceNode, 0), &yaml.Node{}
	m.edit.failure = cmp.Or(m.edit.failure, node.Encode(item))
	list.Content = append(list.Content, node)
}

// RemoveItems removes the items for which remove returns true from the list under a key. If none is left, it removes the
// key.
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
