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
		"name: a\nnick: b":            "line 2: there is no setting named nick",
		"\nname: [a]":                 "line 2: expected a single value here",
		"list: a":                     "line 1: expected a list here",
		"pairs: [a]":                  "line 1: expected `key: value` pairs here",
		"name: a\nname: b":            `line 2: mapping key "name" already defined`,
		"pairs:\n\ta: b":              "line 2: it is indented with a tab",
		"name:\u00a0a\nlist: [b]":     "line 1: it has a no-break space",
		"```yaml\nname: a\n```":       "line 1: it is a Markdown fence",
		"name: a\n---\nname: b":       "line 2: a second document starts here",
		"---\n---\n---\nname: hidden": "line 3: a second document starts here",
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

func edit(top textfile.Mapping) {
	top.Child("pairs").Set("k", "1")
	top.Extend("list", []string{"a", "b"})
}

const added = "pairs:\n  k: \"1\"\nlist: [a, b]\n"

var edits = map[string]string{
	"":                               added,
	"# only a comment":               "# only a comment\n" + added,
	"# top\n---\n":                   "# top\n" + added,
	"z:\n- >\n  a\n  b\n\n\n# end\n": "z:\n- >\n  a\n  b\n\n\n# end\n" + added,
	"pairs: {}\n":                    added,
	"pairs: # why\nlist: # so\n":     "pairs: # why\n  k: \"1\"\nlist: [a, b] # so\n",
	"pairs: {} # why\n":              "pairs: # why\n  k: \"1\"\nlist: [a, b]\n",
	"pairs: {x: y} # why\n":          "pairs: {x: y, k: \"1\"} # why\nlist: [a, b]\n",
	"x: &x {a: 1}\ny:\n  <<: *x\n":   "x: &x {a: 1}\ny:\n  <<: *x\n" + added,
	"# head\n\nname:   'x'   # aligned\n\n# about\npairs:\n    k: old # why\n\n    z: |\n        one\n\n        two\n\nlist:\n    - b # first\n# foot\n": "" +
		"# head\n\nname:   'x'   # aligned\n\n# about\npairs:\n    k: \"1\" # why\n\n    z: |\n        one\n\n        two\n\nlist:\n    - b # first\n    - a\n# foot\n",
}

func TestEditYAMLKeepsTheRest(t *testing.T) {
	for text, want := range edits {
		if got, err := textfile.EditYAML("f", text, edit); err != nil || got != want {
			t.Errorf("%q became, with error %v:\n%s\nwant:\n%s", text, err, got, want)
		}
	}
}

func TestEditYAMLChangesNoSharedValue(t *testing.T) {
	for _, text := range []string{"pairs: &p {a: b}\nother: *p\n", "other: &l [x]\nlist: *l\n", "base: &b {pairs: {a: b}}\n<<: *b\n"} {
		if got, err := textfile.EditYAML("f", text, edit); err == nil || !strings.Contains(err.Error(), "anchor") {
			t.Errorf("%q became %q, %v", text, got, err)
		}
	}
}

func FuzzEditYAML(f *testing.F) {
	for text := range edits {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		text, err := textfile.Decode("f", []byte(raw), 1<<12)
		if err != nil {
			return
		}
		before, err := textfile.YAML[sample]("f", text, textfile.AnyKeys)
		if err != nil {
			return
		}
		edited, err := textfile.EditYAML("f", text, edit)
		if err != nil {
			return
		}
		after, err := textfile.YAML[sample]("f", edited, textfile.AnyKeys)
		if err != nil || after.Name != before.Name || after.Pairs["k"] != "1" || len(after.Pairs) < len(before.Pairs) || len(after.List) < 2 {
			t.Errorf("%q became %q: %v", text, edited, err)
		}
	})
}
