// Package ui writes notices, warnings and progress to stderr, and lays out tables.
package ui

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/log"
	"github.com/muesli/termenv"
	"golang.org/x/term"
)

// defaultWidth is assumed for a terminal that was never given a size.
const defaultWidth = 80

// Reporter prints fr's messages. It is safe for concurrent use.
type Reporter struct {
	out    *screen
	logger *log.Logger
}

// New returns a reporter on out. With verbose it also prints traces.
func New(out io.Writer, verbose bool) *Reporter {
	// The logger gets a wrapper rather than the terminal itself. Given a terminal, it would send it a query, and wait for
	// seconds if no answer came.
	display := &screen{out: out, width: terminalWidth(out)}
	logger := log.New(display)
	logger.SetColorProfile(termenv.Ascii)
	if display.width > 0 && os.Getenv("NO_COLOR") == "" {
		logger.SetColorProfile(termenv.ANSI)
	}
	if verbose {
		logger.SetLevel(log.DebugLevel)
	}
	styles := log.DefaultStyles()
	label := func(text, color string) lipgloss.Style {
		return lipgloss.NewStyle().SetString(text).Foreground(lipgloss.Color(color))
	}
	styles.Levels = map[log.Level]lipgloss.Style{
		log.DebugLevel: label("+", "8"),
		log.InfoLevel:  label("fr:", "6"),
		log.WarnLevel:  label("WARNING:", "3"),
		log.ErrorLevel: label("error:", "1"),
	}
	logger.SetStyles(styles)
	return &Reporter{out: display, logger: logger}
}

// Tracef prints what only --verbose shows.
func (r *Reporter) Tracef(format string, args ...any) { r.logger.Debug(printableLine(format, args)) }

// Noticef says what fr did or chose.
func (r *Reporter) Noticef(format string, args ...any) {
	r.logger.Info(r.fit("fr: ", "  ", format, args))
}

// Warnf says that the result may not be what the user wanted.
func (r *Reporter) Warnf(format string, args ...any) {
	r.logger.Warn(r.fit("WARNING: ", "  ", format, args))
}

// Errorf says why the command failed.
func (r *Reporter) Errorf(format string, args ...any) {
	r.logger.Error(r.fit("error: ", "  ", format, args))
}

// Detailf adds an indented line to the message before it.
func (r *Reporter) Detailf(format string, args ...any) {
	r.Verbatim("  " + r.fit("  ", "    ", format, args))
}

// Verbatim prints a tool's output unchanged, and adds a final newline if it has none.
func (r *Reporter) Verbatim(text string) {
	if text != "" {
		_, _ = io.WriteString(r.out, strings.TrimSuffix(text, "\n")+"\n")
	}
}

func printableLine(format string, args []any) string { return Printable(fmt.Sprintf(format, args...)) }

// Printable escapes the characters that could break a line or control a terminal: control characters, bidirectional
// controls and invalid UTF-8.
func Printable(text string) string {
	var result strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || (r == utf8.RuneError && size == 1) {
			result.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			result.WriteString(text[:size])
		}
		text = text[size:]
	}
	return result.String()
}

// screen wraps stderr. It can show one temporary status line, which it erases before any other output.
type screen struct {
	out io.Writer
	// width is zero unless out is a terminal that can redraw a line.
	width int

	mu        sync.Mutex
	hasStatus bool
}

func (s *screen) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draw("")
	return s.out.Write(data)
}

func (s *screen) setStatus(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draw(text)
}

// draw replaces the status line, or erases it if status is "". The caller holds mu.
func (s *screen) draw(status string) {
	if s.hasStatus || status != "" {
		_, _ = io.WriteString(s.out, "\r\x1b[K"+status)
	}
	s.hasStatus = status != ""
}

// terminalWidth returns 0 unless out is a terminal that can redraw a line.
func terminalWidth(out io.Writer) int {
	file, ok := out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return cmp.Or(width, defaultWidth)
}
