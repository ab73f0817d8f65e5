package gate

import (
	"slices"
	"strings"

	"fr/cmd/internal/textfile"

	"go.yaml.in/yaml/v3"
)

// label starts a note that the gate acts on. It never searches prose, where "not approved" would match.
type label string

const (
	branchApproved    label = "branch-approved"
	dirtyExpected     label = "dirty-expected"
	existingWorkspace label = "existing-workspace"
)

// values returns what follows the label in each note that starts with it, and goes on to say something.
func (l label) values(notes []string) []string {
	var values []string
	for _, note := range notes {
		start, value, _ := strings.Cut(note, ":")
		if value = strings.TrimSpace(value); value != "" && fold(start) == fold(string(l)) {
			values = append(values, value)
		}
	}
	return values
}

// first is "" when there is no such note.
func (l label) first(notes []string) string {
	if values := l.values(notes); len(values) > 0 {
		return values[0]
	}
	return ""
}

// approves takes the first word of an approval as its branch. The rest may say who gave it.
func approves(notes []string, branch string) bool {
	return slices.ContainsFunc(branchApproved.values(notes), func(value string) bool {
		word := strings.Fields(value)[0]
		return sameBranch(word, branch) || sameBranch(strings.Trim(strings.TrimRight(word, ",;:."), "\"'`"), branch)
	})
}

func sameBranch(a, b string) bool {
	return strings.EqualFold(strings.TrimPrefix(a, "refs/heads/"), strings.TrimPrefix(b, "refs/heads/"))
}

// readNotes takes a list, or one text with a note on each line.
func readNotes(node *yaml.Node) []string {
	items := node.Content
	if node.Kind == yaml.ScalarNode && !textfile.IsNull(node) {
		return strings.Split(strings.TrimSpace(node.Value), "\n")
	} else if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	var notes []string
	read := map[*yaml.Node]bool{} // aliases could repeat a large one without end
	for _, item := range items {
		if item = unalias(item); read[item] || textfile.IsNull(item) {
			continue
		}
		if read[item] = true; item.Kind == yaml.ScalarNode {
			notes = append(notes, item.Value)
		} else if item.Kind == yaml.MappingNode { // which is what YAML makes of a note without quotes
			for both := range slices.Chunk(item.Content, 2) {
				if value := both[1]; value.Kind == yaml.ScalarNode && !textfile.IsNull(value) {
					notes = append(notes, both[0].Value+": "+value.Value)
				}
			}
		}
	}
	return notes
}
