package ui

import (
	"fmt"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"
)

// Section is a heading with labelled notes.
type Section struct {
	Heading string
	Notes   []Note
}

// Note says one thing, and may name the command to run next.
type Note struct{ Label, Text, Command string }

// Format lays the section out for a terminal. It never breaks a command, so that it can be copied.
func (s Section) Format(width int) string {
	var out strings.Builder
	out.WriteString(Printable(s.Heading) + "\n")
	for _, note := range s.Notes {
		label, said, command := "  "+note.Label+": ", Printable(note.Text), "→ "+Printable(note.Command)
		if oneLine := label + said + "  " + command; note.Command != "" && text.DisplayWidth(oneLine) <= width {
			out.WriteString(oneLine + "\n")
			continue
		}
		writeWrapped(&out, label, said, width)
		if note.Command != "" {
			out.WriteString("    " + command + "\n")
		}
	}
	return out.String()
}

// Bytes returns a size in a few characters, such as 1.5G. The units are powers of 1024.
func Bytes(n int64) string {
	size, units := float64(n)/1024, "KMGT"
	for size >= 1000 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	if size < 10 {
		return fmt.Sprintf("%.1f%c", size, units[0])
	}
	return fmt.Sprintf("%.0f%c", size, units[0])
}
