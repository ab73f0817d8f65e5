package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/alecthomas/kong"
)

// manualCmd writes the command reference from the grammar.
type manualCmd struct {
	Format string `arg:"" enum:"markdown,man"`
}

func (c manualCmd) Run(a *app) error {
	write := markdownManual
	if c.Format == "man" {
		write = manPage
	}
	var text strings.Builder
	write(&text, topics(a.model.Node))
	_, err := io.WriteString(a.Out, text.String())
	return err
}

// topic is one command's part of the manual.
type topic struct {
	name, usage, about string
	options            []option
	examples           []string
}

type option struct{ form, help string }

// topics returns the topics at and below node: one for fr itself, and one for each command without subcommands.
func topics(node *kong.Node) []topic {
	var all []topic
	twin := twinOf(node)
	if twin != nil && twin.Depth() < node.Depth() {
		return nil
	} else if len(node.Children) == 0 || node.Parent == nil {
		about, exampleLines, _ := strings.Cut(node.Detail, "Examples:\n\n\t")
		t := topic{
			name:  commandName(node),
			usage: "fr " + strings.TrimSpace(node.Summary()),
			about: strings.TrimSpace(node.Help + " " + about),
		}
		if twin != nil {
			t.about += " Its long form is `" + commandName(twin) + "`."
		}
		if exampleLines != "" {
			t.examples = strings.Split(exampleLines, "\n\t")
		}
		for _, positional := range node.Positional {
			t.options = append(t.options, option{positional.Summary(), positional.Help})
		}
		for _, flag := range node.Flags {
			if !flag.Hidden {
				t.options = append(t.options, option{flag.String(), flag.Help})
			}
		}
		all = append(all, t)
	}
	for _, child := range visibleChildren(node) {
		all = append(all, topics(child)...)
	}
	return all
}

// twinOf returns the short form of a command under `fr isolation`, or the reverse, or nil.
func twinOf(node *kong.Node) *kong.Node {
	root := node
	for root.Parent != nil {
		root = root.Parent
	}
	for _, other := range root.Leaves(true) {
		if other != node && other.Target.Type() == node.Target.Type() {
			return other
		}
	}
	return nil
}

func markdownManual(out *strings.Builder, all []topic) {
	out.WriteString("# Command reference\n\n`make docs` writes this page from fr's own help.\n")
	for _, t := range all {
		fmt.Fprintf(out, "\n## %s\n\n%s\n\n```text\n%s\n```\n", t.name, t.about, t.usage)
		if len(t.options) > 0 {
			out.WriteString("\n| Option | Meaning |\n|---|---|\n")
		}
		for _, o := range t.options {
			fmt.Fprintf(out, "| `%s` | %s |\n", strings.ReplaceAll(o.form, "|", `\|`), strings.ReplaceAll(o.help, "|", `\|`))
		}
		if len(t.examples) > 0 {
			fmt.Fprintf(out, "\n```sh\n%s\n```\n", strings.Join(t.examples, "\n"))
		}
	}
}

func manPage(out *strings.Builder, all []topic) {
	escape := func(text string) string {
		return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "\n", " ").Replace(text)
	}
	fmt.Fprintf(out, ".TH FR 1 \"\" \"fr %s\"\n.SH NAME\nfr \\- isolated workspaces for coding agents\n.SH COMMANDS\n", currentVersion())
	for _, t := range all {
		fmt.Fprintf(out, ".SS %s\n%s\n", escape(t.usage), escape(t.about))
		for _, o := range t.options {
			fmt.Fprintf(out, ".TP\n.B %s\n%s\n", escape(strings.ReplaceAll(o.form, `"`, "")), escape(o.help))
		}
		for _, example := range t.examples {
			fmt.Fprintf(out, ".PP\n.EX\n$ %s\n.EE\n", escape(example))
		}
	}
	out.WriteString(".SH EXIT STATUS\n0 on success, 1 for a negative verdict, 2 for a refusal or a failure.\n" +
		"A command that runs a child process exits with the child's code.\n")
}
