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

// Keys says what YAML does with a key for which the Go type has no field.
type Keys int

// AnyKeys ignores an unknown key, which may belong to another tool. KnownKeys refuses it as a typing mistake.
const (
	AnyKeys Keys = iota
	KnownKeys
)

// YAML decodes a file that holds at most one non-empty YAML document. name identifies the file in errors.
func YAML[T any](name, text string, keys Keys) (T, error) {
	var document T
	if _, err := ParseYAML(name, text); err != nil {
		return document, err
	}
	decoder := yaml.NewDecoder(strings.NewReader(text)) // a parsed node can't be decoded with KnownFields
	decoder.KnownFields(keys == KnownKeys)
	for { // at most one document is not empty, and decoding an empty one changes nothing
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return document, nil
		} else if err != nil {
			line, cause := explainYAML(err)
			return document, Invalid(name, line, "%s", cause)
		}
	}
}

// ParseYAML returns the only non-empty document in a file's text, or nil if there is none. It refuses a second one, which
// yaml.Unmarshal would silently skip. name identifies the file in errors.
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

// WalkYAML calls visit for a node and then for each of its descendants. It does not follow aliases.
func WalkYAML(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		WalkYAML(child, visit)
	}
}

// WriteYAML writes a document with indent spaces for each level.
func WriteYAML(out io.Writer, document *yaml.Node, indent int) error {
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(indent)
	if err := encoder.Encode(document); err != nil {
		return err
	}
	return encoder.Close()
}

// explainSyntax returns the line and cause of a syntax error. It recognizes some mistakes that are hard to see, for which
// the parser gives an obscure message or a later line.
func explainSyntax(text string, err error) (line int, cause string) {
	hardToSee := []struct {
		pattern *regexp.Regexp
		cause   string
	}{
		{regexp.MustCompile(`^ *\t\s*[^\s#]`), "it is indented with a tab, and YAML takes only spaces"},
		{regexp.MustCompile(`^[^#"']*:\x{a0}|^ *\x{a0}`), "it has a no-break space where YAML needs a plain one"},
		{regexp.MustCompile(`^[^#"']*[-:,\[] *\*\.`), "a value that starts with * needs quotes, as in \"*.example.com\""},
		{regexp.MustCompile("^```"), "it is a Markdown fence, not YAML"},
	}
	lines := strings.Split(text, "\n")
	line, cause = explainYAML(err)
	if line == 0 { // some errors, such as an unknown alias, have no line; find the fewest lines that give the same error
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

// MistakeAt returns the error for an UnmarshalYAML method to reject a node with. YAML turns it into a refusal with the line.
func MistakeAt(node *yaml.Node, cause string) error {
	return errors.New("line " + strconv.Itoa(node.Line) + ": " + cause)
}

// explainYAML splits the parser's message into line and cause, and rewrites a cause that mentions Go's type names.
func explainYAML(err error) (line int, cause string) {
	line, cause = splitLineNumber(`line (\d+): (.*)`, strings.TrimPrefix(err.Error(), "yaml: "))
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
