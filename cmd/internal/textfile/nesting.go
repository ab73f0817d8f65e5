package textfile

import (
	"strings"

	"fr/cmd/internal/lazy"
)

// maxNesting is as in encoding/json.
const maxNesting = 10_000

// jsonToken is a string, a comment or a bracket.
var jsonToken = lazy.MustCompile(`"(?:[^"\\]|\\.)*"|//.*|/\*(?s:.*?)\*/|[][{}]`)

// CheckNesting refuses JSON with comments that is nested so deeply that hujson,
// which has no limit of its own, would overflow the stack.
func CheckNesting(name, text string) error {
	if strings.Count(text, "[")+strings.Count(text, "{") <= maxNesting {
		return nil
	}
	for depth, offset := 0, 0; ; {
		token := jsonToken().FindStringIndex(text[offset:])
		if token == nil {
			return nil
		}
		switch text[offset+token[0]] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if offset += token[1]; depth > maxNesting {
			return Invalid(name, 1+strings.Count(text[:offset], "\n"), "it is nested more than %d levels deep", maxNesting)
		}
	}
}
