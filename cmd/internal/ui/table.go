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

const (
	columnGap = 2
	// maxNarrowWidth is the width up to which a column always stays in the grid.
	maxNarrowWidth = 16
)

// column is the layout of one column on a terminal.
type column struct {
	title string
	width int
	// isKey means that the column identifies the row, and so always stays in the grid.
	isKey bool
	// below means that the column's values are printed on lines of their own, below each row.
	below bool
	// wraps means that the column is the last, stays in the grid, and breaks its values at spaces.
	wraps bool
}

// Table prints rows so that they fit the terminal. It never truncates a value, because the reader may have to type it.
// If to is not a terminal, it prints no header and separates the values with tabs. Each row has a value for each title.
func Table(to *os.File, header []string, rows [][]string) error {
	_, err := io.WriteString(to, TableText(header, rows, Width(to)))
	return err
}

// Width returns the number of a terminal's columns, or 0 if the file is not a terminal.
func Width(file *os.File) int {
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return cmp.Or(width, defaultWidth)
}

// TableText returns what Table prints to a file of that Width.
func TableText(header []string, rows [][]string, width int) string {
	printable := make([][]string, len(rows))
	for r, row := range rows {
		for i := range header {
			printable[r] = append(printable[r], Printable(row[i]))
		}
	}
	var out strings.Builder
	if width > 0 {
		writeFitted(&out, header, printable, width)
	} else {
		for _, row := range printable {
			out.WriteString(strings.Join(row, "\t") + "\n")
		}
	}
	return out.String()
}

func writeFitted(out *strings.Builder, header []string, rows [][]string, width int) {
	columns := fit(header, rows, width)
	writeRow(out, columns, header, width)
	for _, row := range rows {
		writeRow(out, columns, row, width)
		for i, c := range columns {
			if c.below && row[i] != "" && row[i] != "-" {
				writeWrapped(out, "  "+strings.ToLower(c.title)+": ", row[i], width)
			}
		}
	}
}

// fit lays out the columns for a terminal's width. While the grid is too wide, it moves wide columns below the rows,
// widest first. If that is not enough, it narrows the key columns, though not below the width of their titles.
func fit(header []string, rows [][]string, width int) (columns []*column) {
	excess := -columnGap - width
	for i, title := range header {
		c := &column{title: title, width: len(title), isKey: i == 0 || title == "BRANCH", wraps: title == "NEEDS"}
		for _, row := range rows {
			parts := []string{row[i]}
			if c.wraps {
				parts = strings.Fields(row[i])
			}
			for _, part := range parts {
				c.width = max(c.width, text.DisplayWidth(part))
			}
		}
		columns = append(columns, c)
		excess += c.width + columnGap
	}
	widestFirst := slices.SortedStableFunc(slices.Values(columns), func(a, b *column) int { return b.width - a.width })
	for _, c := range widestFirst {
		if excess > 0 && c.width > maxNarrowWidth && !c.isKey && !c.wraps {
			c.below = true
			excess -= c.width + columnGap
		}
	}
	for _, c := range widestFirst {
		if excess > 0 && c.isKey {
			i, narrowed := slices.Index(columns, c), len(c.title)
			for _, row := range rows { // a value that is wider gets a line of its own anyway
				if own := text.DisplayWidth(row[i]); own <= c.width-excess {
					narrowed = max(narrowed, own)
				}
			}
			excess, c.width = excess-(c.width-narrowed), narrowed
		}
	}
	return columns
}

// writeRow prints the values that are in the grid. After a value that is wider than its column, the row continues on the next line.
func writeRow(out *strings.Builder, columns []*column, row []string, width int) {
	line, start := "", 0
	for i, c := range columns {
		if c.below {
			continue
		}
		if line != "" && text.DisplayWidth(line)+columnGap > start {
			out.WriteString(line + "\n")
			line = ""
		}
		if c.wraps {
			writeWrapped(out, text.PadRight(start, line), row[i], width)
			return
		}
		line, start = text.PadRight(start, line)+row[i], start+c.width+columnGap
	}
	out.WriteString(strings.TrimRight(line, " ") + "\n")
}

// writeWrapped prints a value after a label, and indents further lines as far. It breaks lines only at spaces, so that a path or a port
// stays whole.
func writeWrapped(out *strings.Builder, label, value string, width int) {
	words := strings.Split(value, " ")
	line := label + words[0]
	for _, word := range words[1:] {
		if text.DisplayWidth(line+" "+word) > width {
			out.WriteString(line + "\n")
			line = strings.Repeat(" ", text.DisplayWidth(label)-1)
		}
		line += " " + word
	}
	out.WriteString(line + "\n")
}
