package gate

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"

	"fr/cmd/internal/lazy"
	"fr/cmd/internal/textfile"
)

// maxDepth lies beyond the deepest value that the gate reads.
const maxDepth = 8

// jsonStart is the brace that opens JSON, after any comments.
var jsonStart = lazy.MustCompile(`^(\s|//.*\n|/\*(?s:.*?)\*/)*\{`)

// parseDocument reads YAML or JSON into one kind of tree.
func parseDocument(name, text string) (*yaml.Node, error) {
	if !jsonStart().MatchString(text) {
		return parseYAML(name, text)
	}
	if err := textfile.CheckNesting(name, text); err != nil {
		return nil, err
	}
	// The YAML parser knows neither JSON's comments nor its surrogate pairs.
	value, err := hujson.Parse([]byte(text + "\n"))
	if err == nil {
		return newLines(text).fromJSON(value, 0), nil
	}
	// JSON that lacks a quote can be valid YAML with another meaning.
	if body := strings.TrimSpace(text[len(jsonStart().FindString(text)):]); !strings.HasPrefix(body, `"`) && !strings.HasPrefix(body, "/") {
		return parseYAML(name, text)
	}
	found := jsonMistake().FindStringSubmatch(err.Error())
	if found == nil {
		return nil, textfile.Invalid(name, 0, "%v", err)
	}
	line, _ := strconv.Atoi(found[1])
	return nil, textfile.Invalid(name, min(line, strings.Count(strings.TrimSpace(text), "\n")+1), "%s", found[2])
}

var jsonMistake = lazy.MustCompile(`(?s)line (\d+), column \d+: (.*)`)

func parseYAML(name, text string) (*yaml.Node, error) {
	text = strings.ReplaceAll(text, ":\u00a0", ": ") // as pasted from a web page
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var root *yaml.Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, textfile.Invalid(name, 0, "it is empty").Then("write the context into it, or leave out --context")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, textfile.InvalidYAML(name, withLine(text, err))
		case isNull(document.Content[0]):
		case root != nil:
			return nil, textfile.Invalid(name, document.Line, "a second document starts here, and the gate reads only one")
		default:
			root = document.Content[0]
		}
	}
}

// withLine places an error that the parser gives no line for: one on the first
// line, an unknown alias, a control character. It is on the first line that brings it about.
func withLine(text string, err error) error {
	if strings.HasPrefix(err.Error(), "yaml: line ") {
		return err
	}
	ends := newLines(text)
	line := sort.Search(len(ends), func(i int) bool {
		again := yaml.Unmarshal([]byte(text[:ends[i]]), new(yaml.Node))
		return again != nil && again.Error() == err.Error()
	})
	return fmt.Errorf("line %d: %s", line+1, strings.TrimPrefix(err.Error(), "yaml: "))
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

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
