package gate

import (
	"cmp"
	"slices"
	"strings"

	"fr/cmd/internal/textfile"

	"go.yaml.in/yaml/v3"
)

// noteLabel is the prefix of a note that the gate acts on. The gate never searches free text, where "not approved" would
// match.
type noteLabel string

const (
	branchApproved    noteLabel = "branch-approved"
	dirtyExpected     noteLabel = "dirty-expected"
	existingWorkspace noteLabel = "existing-workspace"
)

// values returns the text after the colon of each note with this label, leaving out empty ones.
func (l noteLabel) values(notes []string) []string {
	var values []string
	for _, note := range notes {
		start, value, _ := strings.Cut(note, ":")
		if value = strings.TrimSpace(value); value != "" && normalize(start) == normalize(string(l)) {
			values = append(values, value)
		}
	}
	return values
}

// first returns the first of the values, or "" if there is none.
func (l noteLabel) first(notes []string) string { return cmp.Or(l.values(notes)...) }

// approves reports whether a note approves work on a branch. The branch is the note's first word; the rest may say who
// approved.
func approves(notes []string, branch string) bool {
	return slices.ContainsFunc(branchApproved.values(notes), func(value string) bool {
		word := strings.Fields(value)[0]
		return sameBranch(word, branch) || sameBranch(strings.Trim(strings.TrimRight(word, ",;:."), "\"'`"), branch)
	})
}

func sameBranch(a, b string) bool {
	return strings.EqualFold(strings.TrimPrefix(a, "refs/heads/"), strings.TrimPrefix(b, "refs/heads/"))
}

// readNotes accepts a list of notes, or one text with a note on each line.
func readNotes(node *yaml.Node) []string {
	items := node.Content
	if node.Kind == yaml.ScalarNode && !textfile.IsNull(node) {
		return strings.Split(strings.TrimSpace(node.Value), "\n")
	} else if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	var notes []string
	read := map[*yaml.Node]bool{} // each item is read once, because aliases could repeat a large one many times
	for _, item := range items {
		if item = unalias(item); read[item] || textfile.IsNull(item) {
			continue
		}
		read[item] = true
		switch item.Kind {
		case yaml.ScalarNode:
			notes = append(notes, item.Value)
		case yaml.MappingNode: // YAML parses an unquoted `label: text` as a mapping
			for both := range slices.Chunk(item.Content, 2) {
				if value := both[1]; value.Kind == yaml.ScalarNode && !textfile.IsNull(value) {
					notes = append(notes, both[0].Value+": "+value.Value)
				}
			}
		default:
		}
	}
	return notes
}
