package textfile

import (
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
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(keys == KnownKeys)
	if err := decoder.Decode(&document); err != nil && !errors.Is(err, io.EOF) {
		line, cause := explainYAML(err)
		return document, Invalid(name, line, "%s", cause)
	}
	return document, nil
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
