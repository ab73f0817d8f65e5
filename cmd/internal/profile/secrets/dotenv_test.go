package secrets

import (
	"maps"
	"strings"
	"testing"
)

var envFiles = map[string]Values{
	"":                                 {},
	"# A=1\n\n  \t\n":                  {},
	"A=1\nB=x=y\nA=2":                  {"A": "2", "B": "x=y"},
	"export A=1\n  export\tB = 2  ":    {"A": "1", "B": "2"},
	"export=1\nexported=2":             {"export": "1", "exported": "2"},
	"A=\nB= # none\nC=a#b c # why":     {"A": "", "B": "", "C": "a#b c"},
	`A='$HOME \n "x" # y' # why`:       {"A": `$HOME \n "x" # y`},
	`A="a\n\"b\" \\ \$HOME \d"`:        {"A": "a\n\"b\" \\ $HOME \\d"},
	"A=\"one\nB=two\"\nC='x\ny'":       {"A": "one\nB=two", "C": "x\ny"},
	"HOME\nexport PATH\nA=$HOME${PWD}": {"A": "$HOME${PWD}"},
}

func TestParse(t *testing.T) {
	for text, want := range envFiles {
		if got, err := parse("f", text); err != nil || !maps.Equal(got, want) {
			t.Errorf("%q: %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestParseNamesTheLineAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"A=1\nhunter2 x":        "line 2: expected NAME=value",
		"A: hunter2":            "line 1: expected NAME=value",
		"1hunter2=x":            "line 1: expected NAME=value",
		"=hunter2":              "line 1: expected NAME=value",
		"A='x\ny'\nB=\"hunter2": "line 3: the quote that opens this value is never closed",
		"A='x'hunter2":          "line 1: there is text after the closing quote",
	} {
		if _, err := parse("f", text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// FuzzParse writes back what it read, in quotes, which must read the same.
func FuzzParse(f *testing.F) {
	for text := range envFiles {
		f.Add(text)
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	f.Fuzz(func(t *testing.T, text string) {
		values, err := parse("f", text)
		if err != nil {
			return
		}
		var quoted strings.Builder
		for name, value := range values {
			quoted.WriteString(name + `="` + escape.Replace(value) + "\"\n")
		}
		if again, err := parse("f", quoted.String()); err != nil || !maps.Equal(again, values) {
			t.Errorf("%q read as %q, then as %q: %v", text, values, again, err)
		}
	})
}
