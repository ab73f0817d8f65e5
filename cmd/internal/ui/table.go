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
}

// Table prints rows so that they fit the terminal. It never truncates a value, because the reader may have to type it.
// If to is not a terminal, it prints no header and separates the values with tabs. Each row has a value for each title.
func Table(to *os.File, header []string, rows [][]string) error {
	printable := make([][]string, len(rows))
	for r, row := range rows {
		for i := range header {
			printable[r] = append(printable[r], Printable(row[i]))
		}
	}
	var out strings.Builder
	if width, _, err := term.GetSize(int(to.Fd())); err == nil {
		writeFitted(&out, header, printable, cmp.Or(width, defaultWidth))
	} else {
		for _, row := range printable {
			out.WriteString(strings.Join(row, "\t") + "\n")
		}
	}
	_, err := io.WriteString(to, out.String())
	return err
}

func writeFitted(out *strings.Builder, header []string, rows [][]string, width int) {
	columns := fit(header, rows, width)
	writeRow(out, columns, header)
	for _, row := range rows {
		writeRow(out, columns, row)
		for i, c := range columns {
			if c.below && row[i] != "" && row[i] != "-" {
				writeBelow(out, strings.ToLower(c.title), row[i], width)
			}
		}
	}
}

// fit lays out the columns for a terminal's width. While the grid is too wide, it moves wide columns below the rows,
// widest first. If that is not enough, it narrows the key columns, though not below the width of their titles.
func fit(header []string, rows [][]string, width int) (columns []*column) {
	excess := -columnGap - width
	for i, title := range header {
		c := &column{title: title, width: len(title), isKey: i == 0 || title == "BRANCH"}
		for _, row := range rows {
			c.width = max(c.width, text.DisplayWidth(row[i]))
		}
		columns = append(columns, c)
		excess += c.width + columnGap
	}
	widestFirst := slices.SortedStableFunc(slices.Values(columns), func(a, b *column) int { return b.width - a.width })
	for _, c := range widestFirst {
		if excess > 0 && c.width > maxNarrowWidth && !c.isKey {
			c.below = true
			excess -= c.width + columnGap
		}
	}
	for _, c := range widestFirst {
		if excess > 0 && c.isKey {
			cut := min(excess, c.width-len(c.title))
			c.width -= cut
			excess -= cut
		}
	}
	return columns
}

// writeRow prints the values that are in the grid. After a value that is wider than its column, the row continues on the next line.
func writeRow(out *strings.Builder, columns []*column, row []string) {
	line, start := "", 0
	for i, c := range columns {
		if c.below {
			continue
		}
		if line != "" && text.DisplayWidth(line)+columnGap > start {
			out.WriteString(line + "\n")
			line = ""
		}
		line, start = text.PadRight(start, line)+row[i], start+c.width+columnGap
	}
	out.WriteString(strings.TrimRight(line, " ") + "\n")
}

// writeBelow prints a labelled value below its row. It breaks lines only at spaces, so that a path or a port stays whole.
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
