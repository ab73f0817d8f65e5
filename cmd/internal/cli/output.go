package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cli/go-gh/v2/pkg/jq"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
)

type format string

const formatJSON format = "json"

// formatFlags is embedded by every command that lists or inspects something.
type formatFlags struct {
	Format format `enum:"text,json" default:"text" help:"How to print the result: text or json."`
	JQ     string `name:"jq" placeholder:"EXPR" help:"Print the JSON result through a jq expression."`
}

func (f formatFlags) wantsJSON() bool { return f.Format == formatJSON || f.JQ != "" }

// jsonFlags is formatFlags plus the shorthand --json.
type jsonFlags struct {
	JSON bool `name:"json" help:"The same as --format json."`
	formatFlags
}

func (f jsonFlags) format() formatFlags {
	if f.JSON {
		f.Format = formatJSON
	}
	return f.formatFlags
}

func (f jsonFlags) wantsJSON() bool { return f.format().wantsJSON() }

// asksForJSON reports whether a command line that kong could not parse requests JSON output.
func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	i := slices.Index(args, "--format")
	return slices.Contains(args, "--format=json") || slices.Contains(args, "--json") || (i >= 0 && i+1 < len(args) && args[i+1] == "json")
}

// render prints result as JSON if the flags ask for that. Otherwise it calls text to print it.
func render[T any](a *app, flags formatFlags, result T, text func() error) error {
	if !flags.wantsJSON() {
		return text()
	}
	return writeJSON(a.Out, flags, result)
}

func writeJSON[T any](out io.Writer, flags formatFlags, result T) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(result); err != nil {
		return fmt.Errorf("encode the result as JSON: %w", err)
	}
	if flags.JQ == "" {
		_, err := encoded.WriteTo(out)
		return err
	}
	if err := jq.Evaluate(&encoded, out, flags.JQ); err != nil {
		return refusal.New(refusal.Usage, "the --jq expression failed").Because(err).Then("check it against the output of --format json")
	}
	return nil
}

// table describes the text output of a command that lists items.
type table[T any] struct {
	header []string
	row    func(T) []string
	// ifEmpty is the notice that replaces a table without rows.
	ifEmpty string
}

// render prints the items as JSON if the flags ask for that, and otherwise as a table.
func (t table[T]) render(a *app, flags formatFlags, items []T) error {
	return render(a, flags, items, func() error {
		if len(items) == 0 {
			a.log.Noticef("%s", t.ifEmpty)
			return nil
		}
		var rows [][]string
		for _, item := range items {
			rows = append(rows, t.row(item))
		}
		return ui.Table(a.Out, t.header, rows)
	})
}

// printf writes one line to stdout. It escapes control characters, so that untrusted text can't control the terminal.
func (a *app) printf(format string, args ...any) error {
	_, err := fmt.Fprintln(a.Out, ui.Printable(fmt.Sprintf(format, args...)))
	return err
}

// printLines writes each line to stdout, escaped as by printf.
func (a *app) printLines(lines []string) error {
	for _, line := range lines {
		if err := a.printf("%s", line); err != nil {
			return err
		}
	}
	return nil
}

// shortPath abbreviates the home folder to ~ when stdout is a terminal.
func (a *app) shortPath(path string) string {
	if rest, inHome := strings.CutPrefix(path, os.Getenv("HOME")+"/"); inHome && isTerminal(a.Out) {
		return "~/" + rest
	}
	return path
}

func ago(when time.Time) string {
	switch age := time.Since(when); {
	case when.IsZero():
		return "-"
	case age < time.Minute:
		return "now"
	case age < time.Hour:
		return fmt.Sprintf("%dm ago", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%dh ago", age/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", age/(24*time.Hour))
	}
}
