package ui

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"
	"golang.org/x/term"
)

const columnGap = 2

type column struct {
	title string
	cells []string
	width int
}

// Table prints rows that fit the terminal. It never cuts a value short, since the reader may have to type it. In a
// pipe it has no header, and tabs between the values.
func Table(to *os.File, header []string, rows [][]string) error {
	columns := make([]column, len(header))
	for i, title := range header {
		columns[i] = column{title: title, width: len(title)}
		for _, row := range rows {
			cell := Printable(row[i])
			columns[i].cells, columns[i].width = append(columns[i].cells, cell), max(columns[i].width, text.DisplayWidth(cell))
		}
	}
	var out strings.Builder
	if width, _, err := term.GetSize(int(to.Fd())); err == nil {
		writeFitted(&out, columns, cmp.Or(width, 80))
	} else {
		for i := range rows {
			var cells []string
			for _, c := range columns {
				cells = append(cells, c.cells[i])
			}
			out.WriteString(strings.Join(cells, "\t") + "\n")
		}
	}
	_, err := io.WriteString(to, out.String())
	return err
}

func writeFitted(out *strings.Builder, columns []column, width int) {
	grid, below := fit(columns, width)
	writeRow(out, grid, func(c column) string { return c.title })
	for i := range columns[0].cells {
		writeRow(out, grid, func(c column) string { return c.cells[i] })
		for _, c := range below {
			if cell := c.cells[i]; cell != "" && cell != "-" {
				writeBelow(out, strings.ToLower(c.title), cell, width)
			}
		}
	}
}

// fit takes wide columns out of the grid, widest first, to be shown below each
// row. If that is not enough, it narrows the columns that name the row.
func fit(columns []column, width int) (grid, below []column) {
	const narrow = 16
	grid = slices.Clone(columns)
	excess := -columnGap - width
	for _, c := range grid {
		excess += c.width + columnGap
	}
	names := func(c column) bool { return c.title == columns[0].title || c.title == "BRANCH" }
	widestFirst := slices.SortedStableFunc(slices.Values(columns), func(a, b column) int { return b.width - a.width })
	at := func(c column) int { return slices.IndexFunc(grid, func(g column) bool { return g.title == c.title }) }
	for _, c := range widestFirst {
		if i := at(c); excess > 0 && c.width > narrow && !names(c) {
			grid, excess = slices.Delete(grid, i, i+1), excess-c.width-columnGap
		}
	}
	for _, c := range widestFirst {
		if room := max(c.width-excess, len(c.title)); excess > 0 && names(c) {
			grid[at(c)].width, excess = room, excess-(c.width-room)
		}
	}
	return grid, slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return at(c) >= 0 })
}

// writeRow goes on in the next line after a value that is wider than its column.
func writeRow(out *strings.Builder, grid []column, value func(column) string) {
	line, start := "", 0
	for _, c := range grid {
		if line != "" && text.DisplayWidth(line)+columnGap > start {
			out.WriteString(line + "\n")
			line = ""
		}
		line, start = text.PadRight(start, line)+value(c), start+c.width+columnGap
	}
	out.WriteString(strings.TrimRight(line, " ") + "\n")
}

// writeBelow breaks lines only at spaces, so that a path or a port stays whole.
func writeBelow(out *strings.Builder, label, value string, width int) {
	line := "  " + label + ":"
	indent := len(line)
	for word := range strings.SplitSeq(value, " ") {
		if len(line) > indent && text.DisplayWidth(line+" "+word) > width {
			out.WriteString(line + "\n")
			line = strings.Repeat(" ", indent)
		}
		line += " " + word
	}
	out.WriteString(line + "\n")
}
