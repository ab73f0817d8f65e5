package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cli/go-gh/v2/pkg/jq"

	"fr/cmd/internal/refusal"
)

type format string

const formatJSON format = "json"

// formatFlags is for each command that lists or inspects.
type formatFlags struct {
	Format format `enum:"text,json" default:"text" help:"How to print the result: text or json."`
	JQ     string `name:"jq" placeholder:"EXPR" help:"Print the JSON result through a jq expression."`
}

func (f formatFlags) wantsJSON() bool { return f.Format == formatJSON || f.JQ != "" }

// asksForJSON reads a command line that did not parse.
func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	i := slices.Index(args, "--format")
	return slices.Contains(args, "--format=json") || slices.Contains(args, "--json") || (i >= 0 && i+1 < len(args) && args[i+1] == "json")
}

// render prints a result as JSON if the flags ask for that, and else calls text.
func render[T any](a *app, flags formatFlags, result T, text func() error) error {
	if !flags.wantsJSON() {
		return text()
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(result); err != nil {
		return err
	}
	if flags.JQ == "" {
		_, err := encoded.WriteTo(a.Out)
		return err
	}
	if err := jq.Evaluate(&encoded, a.Out, flags.JQ); err != nil {
		return refusal.New(refusal.Usage, "the --jq expression failed").Because(err).Then("check it against the output of --format json")
	}
	return nil
}

// shortPath writes the home folder as ~ for a reader at a terminal.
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

// examples ends a command's help. about may be "".
func examples(about string, lines ...string) string {
	return strings.TrimLeft(about+"\n\nExamples:\n\n\t"+strings.Join(lines, "\n\t"), "\n")
}
