package ui

import (
	"fmt"
	"strings"
)

// ShortList joins names for a message. It lists the first five, and counts the rest.
func ShortList(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Count returns a number and a noun, as in "1 file" or "2 files". The noun's plural must be formed with an s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// OneLine returns an error's text on one line, with its middle cut out if it is long, as a tool's output can be.
func OneLine(err error) string {
	const most = 300
	text := strings.Join(strings.Fields(err.Error()), " ")
	if len(text) > most { // keep more of the end, which usually names the cause
		return strings.ToValidUTF8(text[:most/3]+" … "+text[len(text)-most*2/3:], "")
	}
	return text
}
