package edit

import (
	"regexp"
	"slices"
	"strings"

	"fr/cmd/internal/textfile"

	"go.yaml.in/yaml/v3"
)

// encodeLike writes a document in the layout of the text that it was read from.
func encodeLike(original string, document *yaml.Node) (string, error) {
	indent := 2
	if found := regexp.MustCompile(`(?m)^( {2,8})[^ #\n-]`).FindStringSubmatch(original); found != nil {
		indent = len(found[1])
	}
	textfile.WalkYAML(document, func(node *yaml.Node) {
		if node.Tag == "!!merge" { // the encoder would otherwise write "!!merge <<"
			node.Tag = ""
		}
	})
	var encoded strings.Builder
	if err := textfile.WriteYAML(&encoded, document, indent); err != nil {
		return "", err
	}
	edited := encoded.String()
	// restoreLines guesses which lines correspond, so its result is used only if it parses to the same content.
	if restored := restoreLines(original, edited); sameContent(restored, edited) {
		edited = restored
	}
	return restoreSections(original, edited), nil
}

func sameContent(a, b string) bool {
	var first, second yaml.Node
	return yaml.Unmarshal([]byte(a), &first) == nil && yaml.Unmarshal([]byte(b), &second) == nil &&
		slices.Equal(contentOf(&first), contentOf(&second))
}

// contentOf flattens a node's tags, values and structure for comparison, leaving out layout and comments.
func contentOf(top *yaml.Node) (all []string) {
	textfile.WalkYAML(top, func(node *yaml.Node) {
		all = append(all, node.ShortTag(), node.Value, strings.Repeat("+", len(node.Content)))
	})
	return all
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
