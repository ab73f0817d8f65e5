package textfile

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Keys is what a key that the target has no field for means.
type Keys int

// Such a key is someone else's, or a typing mistake.
const (
	AnyKeys Keys = iota
	KnownKeys
)

// YAML decodes the one document of a file's text. name is for messages.
func YAML[T any](name, text string, keys Keys) (T, error) {
	var document T
	if _, err := ParseYAML(name, text); err != nil {
		return document, err
	}
	decoder := yaml.NewDecoder(strings.NewReader(text)) // a parsed node can't be decoded with KnownFields
	decoder.KnownFields(keys == KnownKeys)
	for { // all but one of the documents are empty, and change nothing
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return document, nil
		} else if err != nil {
			line, cause := explainYAML(err)
			return document, Invalid(name, line, "%s", cause)
		}
	}
}

// ParseYAML returns the one document of a file's text that is not empty, or nil if there is none.
// It refuses a second one, which the parser would skip silently. name is for messages.
func ParseYAML(name, text string) (*yaml.Node, error) {
	var first *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return first, nil
		case err != nil:
			line, cause := explainSyntax(text, err)
			return nil, Invalid(name, line, "%s", cause)
		case IsNull(document.Content[0]):
		case first != nil:
			return nil, Invalid(name, document.Line, "a second document starts here; remove the --- line")
		default:
			first = &document
		}
	}
}

// IsNull reports whether a node is YAML's null, as a missing value is.
func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// explainSyntax finds the line of a syntax error. It also names the mistakes that are hard
// to see, which the parser words obscurely or blames on a later line.
func explainSyntax(text string, err error) (line int, cause string) {
	hardToSee := []struct {
		pattern *regexp.Regexp
		cause   string
	}{
		{regexp.MustCompile(`^ *\t\s*[^\s#]`), "it is indented with a tab, and YAML takes only spaces"},
		{regexp.MustCompile(`^[^#"']*:\x{a0}|^ *\x{a0}`), "it has a no-break space where YAML needs a plain one"},
		{regexp.MustCompile("^```"), "it is a Markdown fence, not YAML"},
	}
	lines := strings.Split(text, "\n")
	line, cause = explainYAML(err)
	if line == 0 { // as for an unknown alias: take the first line at which the same error comes
		line = 1 + sort.Search(len(lines)-1, func(i int) bool {
			again := yaml.Unmarshal([]byte(strings.Join(lines[:i+1], "\n")), new(yaml.Node))
			return again != nil && again.Error() == err.Error()
		})
	}
	for i, content := range lines[:min(line+1, len(lines))] {
		for _, mistake := range hardToSee {
			if mistake.pattern.MatchString(content) {
				return i + 1, mistake.cause
			}
		}
	}
	return line, cause
}

// MistakeAt is the error with which an UnmarshalYAML method rejects a node.
func MistakeAt(node *yaml.Node, cause string) error {
	return errors.New("line " + strconv.Itoa(node.Line) + ": " + cause)
}

// explainYAML splits the parser's message into line and cause, and words the
// cause without Go's type names.
func explainYAML(err error) (line int, cause string) {
	cause = strings.TrimPrefix(err.Error(), "yaml: ")
	if found := regexp.MustCompile(`line (\d+): (.*)`).FindStringSubmatch(cause); found != nil {
		line, _ = strconv.Atoi(found[1])
		cause = found[2]
	}
	if found := regexp.MustCompile(`field (.*) not found in type`).FindStringSubmatch(cause); found != nil {
		return line, "there is no setting named " + found[1]
	}
	switch found := regexp.MustCompile(`cannot unmarshal .* into (\[\]|\w+)`).FindStringSubmatch(cause); {
	case found == nil:
		return line, cause
	case found[1] == "string":
		return line, "expected a single value here"
	case found[1] == "[]":
		return line, "expected a list here"
	}
	return line, "expected `key: value` pairs here"
}
