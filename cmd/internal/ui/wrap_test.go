package ui

import "testing"

func TestWrap(t *testing.T) {
	for _, c := range []struct {
		text  string
		width int
		want  string
	}{
		{"one two three four", 0, "one two three four"},
		{"one two three four", 22, "one two three four"},
		{"one two three four", 12, "one two\n  three four"},
		{"run `fr down x --dry-run`, then look", 12, "run\n  `fr down x --dry-run`,\n  then look"},
		{"/a/path/longer/than/a/line is gone", 12, "/a/path/longer/than/a/line\n  is gone"},
		{"a stray ` mark is a word", 14, "a stray `\n  mark is a\n  word"},
	} {
		if got := wrap(c.text, c.width, 4, "  "); got != c.want {
			t.Errorf("wrap(%q, %d) = %q, want %q", c.text, c.width, got, c.want)
		}
	}
}
