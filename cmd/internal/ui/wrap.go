package ui

import (
	"io"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/charmbracelet/lipgloss"
)

// unbreakable matches a word. A command, in `quotes` or after a colon, is a part of one: a line break would change what the user pastes.
var unbreakable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(" *(?:`[^`]*`|: (?:fr|git) .*|[^ ])+") })

// fit formats a message that follows label. On a terminal it breaks it between words, and starts each further line with indent.
func (r *Reporter) fit(label, indent, format string, args []any) string {
	return wrap(printableLine(format, args), r.out.width, len(label), indent)
}

// Wrap breaks a line that follows label between words, if out is a terminal, and starts each further line with indent.
func Wrap(out io.Writer, line, label, indent string) string {
	if file, isFile := out.(*os.File); isFile {
		return wrap(line, Width(file), len(label), indent)
	}
	return line
}

// wrap leaves the text as it is if width is 0. used is how much of the first line is taken. A word that is too long for any line
// stays whole, for the terminal to fold.
func wrap(text string, width, used int, indent string) string {
	if width == 0 || used+len(text) <= width {
		return text
	}
	var wrapped strings.Builder
	for i, word := range unbreakable().FindAllString(text, -1) {
		if i > 0 && used+lipgloss.Width(word) > width {
			word, used = indent+strings.TrimLeft(word, " "), 0
			wrapped.WriteString("\n")
		}
		wrapped.WriteString(word)
		used += lipgloss.Width(word)
	}
	return wrapped.String()
}
