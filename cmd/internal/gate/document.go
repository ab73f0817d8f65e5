package gate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"

	"fr/cmd/internal/textfile"
)

// maxDepth lies beyond the deepest value that the gate reads.
const maxDepth = 8

// parseDocument reads YAML or JSON into one kind of tree.
func parseDocument(name, text string) (*yaml.Node, error) {
	// The YAML parser knows neither JSON's comments nor its surrogate pairs.
	if opening := regexp.MustCompile(`^(\s|//.*\n|/\*(?s:.*?)\*/)*\{\s*`).FindString(text); opening != "" {
		value, err := textfile.ParseJSONC(name, text)
		if err == nil {
			return newLines(text).fromJSON(value, 0), nil
		}
		// Broken JSON can be valid YAML with another meaning, so it is not tried as that.
		if body := text[len(opening):]; strings.HasPrefix(body, `"`) || strings.HasPrefix(body, "/") {
			return nil, err
		}
	}
	// Text that was pasted from a web page has no-break spaces.
	document, err := textfile.ParseYAML(name, strings.ReplaceAll(text, ":\u00a0", ": "))
	if err != nil {
		return nil, err
	} else if document == nil {
		return nil, textfile.Invalid(name, 0, "it is empty").Then("write the context into it, or leave out --context")
	}
	return document.Content[0], nil
}

// lines has the offset of each line end of a text.
type lines []int

func newLines(text string) lines {
	var ends lines
	for i := range len(text) {
		if text[i] == '\n' {
			ends = append(ends, i)
		}
	}
	return ends
}

func (l lines) fromJSON(value hujson.Value, depth int) *yaml.Node {
	before, _ := slices.BinarySearch(l, value.StartOffset)
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: before + 1}
	if depth > maxDepth {
		return node
	}
	switch content := value.Value.(type) {
	case *hujson.Object:
		node.Kind, node.Tag = yaml.MappingNode, "!!map"
		for _, member := range content.Members {
			node.Content = append(node.Content, l.fromJSON(member.Name, depth+1), l.fromJSON(member.Value, depth+1))
		}
	case *hujson.Array:
		node.Kind, node.Tag = yaml.SequenceNode, "!!seq"
		for _, element := range content.Elements {
			node.Content = append(node.Content, l.fromJSON(element, depth+1))
		}
	case hujson.Literal:
		if content.Kind() != 'n' {
			node.Tag, node.Value = "!!str", content.String()
		}
	}
	return node
}

// pair is a key with its value, whose alias is resolved.
type pair struct{ key, value *yaml.Node }

// pairsOf lists a mapping's pairs, with those that "<<" merges in and nothing overrides.
func pairsOf(mapping *yaml.Node) []pair {
	var pairs []pair
	taken, visited := map[string]bool{}, map[*yaml.Node]bool{}
	for pending := []*yaml.Node{mapping}; len(pending) > 0; pending = pending[1:] {
		node := unalias(pending[0])
		if visited[node] {
			continue
		}
		if visited[node] = true; node.Kind == yaml.SequenceNode {
			pending = append(pending, node.Content...)
			continue
		}
		for both := range slices.Chunk(node.Content, 2) {
			if key := unalias(both[0]); key.ShortTag() == "!!merge" {
				pending = append(pending, both[1])
			} else if node == mapping || !taken[key.Value] {
				taken[key.Value], pairs = true, append(pairs, pair{key, unalias(both[1])})
			}
		}
	}
	return pairs
}

func unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
