package edit_test

import (
	"strings"
	"testing"

	"fr/cmd/internal/textfile"
	"fr/cmd/internal/textfile/edit"
)

func change(top edit.Mapping) {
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
	"# head\n\nname:   'x'   # aligned\n\n# about\npairs:\n    k: old # why\n\n    z: |\n        one\n\n        two\n\n" +
		"list:\n    - b # first\n# foot\n": "" +
		"# head\n\nname:   'x'   # aligned\n\n# about\npairs:\n    k: \"1\" # why\n\n    z: |\n        one\n\n        two\n\n" +
		"list:\n    - b # first\n    - a\n# foot\n",
}

func TestEditYAMLKeepsTheRest(t *testing.T) {
	for text, want := range edits {
		if got, err := edit.YAML("f", text, change); err != nil || got != want {
			t.Errorf("%q became, with error %v:\n%s\nwant:\n%s", text, err, got, want)
		}
	}
}

func TestEditYAMLChangesNoSharedValue(t *testing.T) {
	for _, text := range []string{"pairs: &p {a: b}\nother: *p\n", "other: &l [x]\nlist: *l\n", "base: &b {pairs: {a: b}}\n<<: *b\n"} {
		if got, err := edit.YAML("f", text, change); err == nil || !strings.Contains(err.Error(), "anchor") {
			t.Errorf("%q became %q, %v", text, got, err)
		}
	}
}

func FuzzEditYAML(f *testing.F) {
	for text := range edits {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		text, err := textfile.Decode("f", []byte(raw))
		if err != nil {
			return
		}
		before, err := textfile.YAML[sample]("f", text, textfile.AnyKeys)
		if err != nil {
			return
		}
		edited, err := edit.YAML("f", text, change)
		if err != nil {
			return
		}
		after, err := textfile.YAML[sample]("f", edited, textfile.AnyKeys)
		if err != nil || after.Name != before.Name || after.Pairs["k"] != "1" ||
			len(after.Pairs) < len(before.Pairs) || len(after.List) < 2 {
			t.Errorf("%q became %q: %v", text, edited, err)
		}
	})
}

type sample struct {
	Name  string            `yaml:"name"`
	List  []string          `yaml:"list"`
	Pairs map[string]string `yaml:"pairs"`
}

func TestEditYAMLDropsNoCommentOfAnEmptyDocument(t *testing.T) {
	_, err := edit.YAML("f", "---\n# kept\n---\nname: a\n", change)
	if want := "f: line 3: a second document starts here"; err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
