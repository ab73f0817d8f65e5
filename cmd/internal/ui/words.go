package ui

import (
	"fmt"
	"strings"
)

// ShortList shortens a list for a message.
func ShortList(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Count is a number with a noun whose plural ends in s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// OneLine is an error for a place that has no room for a tool's whole output.
func OneLine(err error) string {
	const most = 300
	text := strings.Join(strings.Fields(err.Error()), " ")
	if len(text) > most { // the end has the cause
		return strings.ToValidUTF8(text[:most/3]+" … "+text[len(text)-most*2/3:], "")
	}
	return text
}
