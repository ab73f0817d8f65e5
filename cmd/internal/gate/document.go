package gate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"

	"fr/cmd/internal/textfile"
)

// maxDepth is how deep JSON is converted. The gate reads no value that deep.
const maxDepth = 8

// parseDocument parses YAML or JSON into a YAML tree.
func parseDocument(name, text string) (*yaml.Node, error) {
	// JSON needs its own parser, because the YAML parser accepts neither its comments nor its surrogate pairs.
	if opening := regexp.MustCompile(`^(\s|//.*\n|/\*(?s:.*?)\*/)*\{\s*`).FindString(text); opening != "" {
		value, err := textfile.ParseJSONC(name, text)
		if err == nil {
			return findLineEnds(text).fromJSON(value, 0), nil
		}
		// Text that is clearly meant as JSON is not retried as YAML, where it could be valid with another meaning.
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

// lineEnds holds the offset of each newline in a text.
type lineEnds []int

func findLineEnds(text string) lineEnds {
	var ends lineEnds
	for i := range len(text) {
		if text[i] == '\n' {
			ends = append(ends, i)
		}
	}
	return ends
}

// fromJSON converts a JSON value to a YAML node with line numbers. Every scalar but null becomes a string.
func (l lineEnds) fromJSON(value hujson.Value, depth int) *yaml.Node {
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

// pair is a key and its value, with aliases resolved.
type pair struct{ key, value *yaml.Node }

// pairsOf lists a mapping's own pairs, followed by those that "<<" merges in and that no earlier key overrides.
func pairsOf(mapping *yaml.Node) []pair {
	var pairs []pair
	taken, visited := map[string]bool{}, map[*yaml.Node]bool{}
	for pending := []*yaml.Node{mapping}; len(pending) > 0; pending = pending[1:] {
		node := unalias(pending[0])
		if visited[node] {
			continue
		}
		visited[node] = true
		if node.Kind == yaml.SequenceNode {
			pending = append(pending, node.Content...)
			continue
		}
		for both := range slices.Chunk(node.Content, 2) {
			if key := unalias(both[0]); key.ShortTag() == "!!merge" {
				pending = append(pending, both[1])
			} else if node == mapping || !taken[key.Value] {
				taken[key.Value] = true
				pairs = append(pairs, pair{key, unalias(both[1])})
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
