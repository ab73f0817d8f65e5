// Package ui writes notices, warnings and progress to stderr.
package ui

import (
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

// Reporter is safe for concurrent use.
type Reporter struct {
	out    *screen
	logger *log.Logger
}

// New returns a reporter on out. With verbose it also prints traces.
func New(out io.Writer, verbose bool) *Reporter {
	// The logger must not see a terminal: it would query it, and wait seconds on
	// one that never answers.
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
func (r *Reporter) Noticef(format string, args ...any) { r.logger.Info(printableLine(format, args)) }

// Warnf says that the result may not be what the user wanted.
func (r *Reporter) Warnf(format string, args ...any) { r.logger.Warn(printableLine(format, args)) }

// Errorf says why the command failed.
func (r *Reporter) Errorf(format string, args ...any) { r.logger.Error(printableLine(format, args)) }

// Detailf adds an indented line to the message before it.
func (r *Reporter) Detailf(format string, args ...any) {
	r.Verbatim("  " + printableLine(format, args))
}

// Verbatim prints a tool's own words, ending the line if the tool did not.
func (r *Reporter) Verbatim(text string) {
	if text != "" {
		_, _ = io.WriteString(r.out, strings.TrimSuffix(text, "\n")+"\n")
	}
}

func printableLine(format string, args []any) string { return Printable(fmt.Sprintf(format, args...)) }

// Printable spells out the characters with which a name could break a line or
// steer a terminal.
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

// screen is stderr, with room for one status line that other output replaces.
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

func (s *screen) draw(status string) {
	if s.hasStatus || status != "" {
		_, _ = io.WriteString(s.out, "\r\x1b[K"+status)
	}
	s.hasStatus = status != ""
}

func terminalWidth(out io.Writer) int {
	file, ok := out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	if width == 0 { // a terminal that was never given a size
		return 80
	}
	return width
}
