package edit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// section is the lines of one top-level key.
type section struct {
	key   string
	value *yaml.Node
	// body is the lines of the key and its value. gap is the blank lines and comments between body and the next key.
	body, gap string
}

// outline is a text split at its top-level keys. head precedes the first key, and tail starts at the document's end marker.
type outline struct {
	head, tail string
	sections   []section
}

// outlineOf splits a text. It returns false unless the text is a mapping in which each top-level key starts a line.
func outlineOf(text string) (o outline, ok bool) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return o, false
	}
	lines := slices.Collect(strings.Lines(strings.TrimSuffix(text, "\n") + "\n"))
	pairs, end := document.Content[0].Content, len(lines)
	for i := len(pairs) - 2; i >= 0; i -= 2 {
		start := pairs[i].Line - 1
		if pairs[i].Column != 1 || start >= end {
			return o, false
		}
		if marker := slices.IndexFunc(lines[start:end], endsDocument); marker > 0 {
			o.tail, end = strings.Join(lines[start+marker:], ""), start+marker
		}
		gap := end
		for gap > start+1 && (strings.TrimSpace(lines[gap-1]) == "" || strings.HasPrefix(lines[gap-1], "#")) {
			gap--
		}
		o.sections = append(o.sections, section{
			key: pairs[i].Value, value: pairs[i+1],
			body: strings.Join(lines[start:gap], ""), gap: strings.Join(lines[gap:end], ""),
		})
		end = start
	}
	slices.Reverse(o.sections)
	o.head = strings.Join(lines[:end], "")
	return o, true
}

func endsDocument(line string) bool {
	return slices.Contains([]string{"...", "---"}, strings.TrimRight(line, " \n"))
}

// restoreSections takes the top-level keys whose values changed from edited, and everything else from original as it was
// typed. It returns edited if the combination would not have the same content.
func restoreSections(original, edited string) string {
	before, wasCut := outlineOf(original)
	after, isCut := outlineOf(edited)
	if !wasCut || !isCut || len(before.sections) == 0 {
		return edited
	}
	text, left := before.head, after.sections
	for _, old := range before.sections {
		if len(left) > 0 && left[0].key == old.key { // edits never reorder keys
			if !slices.Equal(contentOf(old.value), contentOf(left[0].value)) {
				old.body = left[0].body
			}
			text, left = text+old.body, left[1:]
		}
		text += old.gap
	}
	for _, added := range left {
		text += added.body
	}
	text += before.tail
	// If no keys are left, edited is "{}", and text is the same file without that.
	if len(after.sections) == 0 || sameContent(text, edited) {
		return text
	}
	return edited
}
