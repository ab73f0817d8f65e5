package textfile

import (
	"cmp"
	"errors"
	"io"
	"regexp"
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

// YAML decodes a file's text. name is for messages.
func YAML[T any](name, text string, keys Keys) (T, error) {
	var document T
	if _, err := soleDocument(name, text); err != nil {
		return document, err
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(keys == KnownKeys)
	if err := decoder.Decode(&document); err != nil && !errors.Is(err, io.EOF) {
		return document, InvalidYAML(name, err)
	}
	return document, nil
}

// InvalidYAML is the refusal for an error of the YAML parser's.
func InvalidYAML(name string, err error) error {
	line, cause := explainYAML(err)
	return Invalid(name, line, "%s", cause)
}

// soleDocument refuses a second document, which the parser would pass over in silence.
func soleDocument(name, text string) (*yaml.Node, error) {
	var first *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return cmp.Or(first, &document), nil
		case err != nil:
			line, cause := explainSyntax(text, err)
			return nil, Invalid(name, line, "%s", cause)
		case first == nil:
			first = &document
		case !isNull(document.Content[0]):
			return nil, Invalid(name, document.Line, "a second document starts here; remove the --- line")
		}
	}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// slips are mistakes that the eye misses, and that the parser words obscurely or blames on a later line.
var slips = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile(`^ *\t\s*[^\s#]`), "it is indented with a tab, and YAML takes only spaces"},
	{regexp.MustCompile(`^[^#"']*:\x{a0}|^ *\x{a0}`), "it has a no-break space where YAML needs a plain one"},
	{regexp.MustCompile("^```"), "it is a Markdown fence, not YAML"},
}

func explainSyntax(text string, err error) (line int, cause string) {
	line, cause = explainYAML(err)
	for i, content := range strings.Split(text, "\n") {
		for _, slip := range slips {
			if i <= line && slip.pattern.MatchString(content) {
				return i + 1, slip.cause
			}
		}
	}
	return line, cause
}

// MistakeAt is the error with which an UnmarshalYAML method rejects a node.
func MistakeAt(node *yaml.Node, cause string) error {
	return errors.New("line " + strconv.Itoa(node.Line) + ": " + cause)
}

var (
	yamlLine     = regexp.MustCompile(`line (\d+): (.*)`)
	yamlMismatch = regexp.MustCompile(`cannot unmarshal .* into (\[\]|\w+)`)
	yamlUnknown  = regexp.MustCompile(`field (.*) not found in type`)
)

// explainYAML splits the parser's message into line and cause, and words the
// cause without Go's type names.
func explainYAML(err error) (line int, cause string) {
	cause = strings.TrimPrefix(err.Error(), "yaml: ")
	if found := yamlLine.FindStringSubmatch(cause); found != nil {
		line, _ = strconv.Atoi(found[1])
		cause = found[2]
	}
	if found := yamlUnknown.FindStringSubmatch(cause); found != nil {
		return line, "there is no setting named " + found[1]
	}
	switch found := yamlMismatch.FindStringSubmatch(cause); {
	case found == nil:
		return line, cause
	case found[1] == "string":
		return line, "expected a single value here"
	case found[1] == "[]":
		return line, "expected a list here"
	}
	return line, "expected `key: value` pairs here"
}
