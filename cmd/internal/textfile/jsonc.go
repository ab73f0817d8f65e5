package textfile

import (
	"regexp"
	"strings"

	"github.com/tailscale/hujson"
)

// maxNesting is the limit that encoding/json has.
const maxNesting = 10_000

// ParseJSONC parses JSON that may have comments and trailing commas. Calling Pack on the result gives back the same text.
// name identifies the file in errors.
func ParseJSONC(name, text string) (hujson.Value, error) {
	if err := checkNesting(name, text); err != nil {
		return hujson.Value{}, err
	}
	value, err := hujson.Parse([]byte(text + "\n")) // hujson needs a newline after a final // comment
	if err == nil {
		value.AfterExtra = value.AfterExtra[:len(value.AfterExtra)-1]
		return value, nil
	}
	line, cause := splitLineNumber(`(?s)line (\d+), column \d+: (.*)`, err.Error())
	lastLine := LineAt(text, len(strings.TrimRight(text, " \t\n")))
	return hujson.Value{}, Invalid(name, min(line, lastLine), "%s", cause)
}

// checkNesting refuses text that is nested so deeply that hujson, which has no limit of its own, would overflow the stack.
func checkNesting(name, text string) error {
	if strings.Count(text, "[")+strings.Count(text, "{") <= maxNesting {
		return nil
	}
	stringCommentOrBracket := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//.*|/\*(?s:.*?)\*/|[][{}]`)
	for depth, offset := 0, 0; ; {
		token := stringCommentOrBracket.FindStringIndex(text[offset:])
		if token == nil {
			return nil
		}
		switch text[offset+token[0]] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		offset += token[1]
		if depth > maxNesting {
			return Invalid(name, LineAt(text, offset), "it is nested more than %d levels deep", maxNesting)
		}
	}
}
