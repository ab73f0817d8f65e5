package textfile_test

import (
	"strings"
	"testing"

	"fr/cmd/internal/textfile"
)

type sample struct {
	Name  string            `yaml:"name"`
	List  []string          `yaml:"list"`
	Pairs map[string]string `yaml:"pairs"`
}

func TestYAMLNamesLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"name: a\nnick: b":                "line 2: there is no setting named nick",
		"\nname: [a]":                     "line 2: expected a single value here",
		"list: a":                         "line 1: expected a list here",
		"pairs: [a]":                      "line 1: expected `key: value` pairs here",
		"name: a\nname: b":                `line 2: mapping key "name" already defined`,
		"pairs:\n\ta: b":                  "line 2: it is indented with a tab",
		"name:\u00a0a\nlist: [b]":         "line 1: it has a no-break space",
		"```yaml\nname: a\n```":           "line 1: it is a Markdown fence",
		"name: a\n---\nname: b":           "line 2: a second document starts here",
		"---\n---\nname: a\n---\nname: b": "line 4: a second document starts here",
	} {
		if _, err := textfile.YAML[sample]("f", text, textfile.KnownKeys); err == nil || !strings.HasPrefix(err.Error(), "f: "+want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestYAMLAccepts(t *testing.T) {
	for text, want := range map[string]string{"": "", "# only\n": "", "---\nname: a\n---\n": "a", "other: 1\nname: a  # b\n...\n": "a"} {
		if got, err := textfile.YAML[sample]("f", text, textfile.AnyKeys); err != nil || got.Name != want {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	}
}
