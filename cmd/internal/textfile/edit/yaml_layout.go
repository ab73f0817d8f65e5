package edit

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// encodeLike writes a document in the layout of the text that it was read from.
func encodeLike(original string, document *yaml.Node) (string, error) {
	indent := 2
	if found := regexp.MustCompile(`(?m)^( {2,8})[^ #\n-]`).FindStringSubmatch(original); found != nil {
		indent = len(found[1])
	}
	plain, err := encode(document, indent)
	if err != nil {
		return "", err
	}
	// Matching lines is a guess, so the result counts only if it says the same.
	if restored := restoreLines(original, plain); sameMeaning(restored, plain) {
		plain = restored
	}
	return restoreSections(original, plain), nil
}

func encode(document *yaml.Node, indent int) (string, error) {
	walk(document, func(node *yaml.Node) {
		if node.Tag == "!!merge" { // the encoder would spell the tag out
			node.Tag = ""
		}
	})
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(indent)
	if err := encoder.Encode(document); err != nil {
		return "", err
	}
	err := encoder.Close()
	return text.String(), err
}

func sameMeaning(a, b string) bool {
	var first, second yaml.Node
	return yaml.Unmarshal([]byte(a), &first) == nil && yaml.Unmarshal([]byte(b), &second) == nil && slices.Equal(meaning(&first), meaning(&second))
}

// meaning is what a node says, without its layout and comments.
func meaning(top *yaml.Node) (all []string) {
	walk(top, func(node *yaml.Node) {
		all = append(all, node.ShortTag(), node.Value, strings.Repeat("+", len(node.Content)))
	})
	return all
}

func walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}

// restoreLines puts back the blank lines, and the spacing within lines, that the encoder drops.
func restoreLines(original, encoded string) string {
	squeeze := func(line string) string {
		return line[:len(line)-len(strings.TrimLeft(line, " "))] + strings.Join(strings.Fields(line), "")
	}
	old := strings.Split(original, "\n")
	unclaimed := map[string][]int{}
	for i, line := range old {
		unclaimed[squeeze(line)] = append(unclaimed[squeeze(line)], i)
	}
	var lines []string
	for _, line := range strings.Split(encoded, "\n") {
		if places := unclaimed[squeeze(line)]; line != "" && len(places) > 0 {
			at := places[0]
			unclaimed[squeeze(line)], line = places[1:], old[at]
			if at > 0 && strings.TrimSpace(old[at-1]) == "" && len(lines) > 0 && lines[len(lines)-1] != "" {
				lines = append(lines, "")
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
