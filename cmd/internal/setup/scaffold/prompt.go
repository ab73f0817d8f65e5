package scaffold

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
)

// none is the answer that asks for an empty list instead of the proposed one.
const none = "none"

var errAbandoned = refusal.New(refusal.Interrupted, "the interview ended early, and nothing was written").
	Then("run `fr init` to start again")

// prompter asks questions on a terminal. Once err is set, its methods ask nothing more, so callers check err once at the end.
type prompter struct {
	ctx context.Context
	in  *bufio.Reader
	out io.Writer
	err error
}

// say wraps a sentence to the terminal.
func (p *prompter) say(format string, args ...any) {
	p.show(ui.Wrap(p.out, ui.Printable(fmt.Sprintf(format, args...)), "", "  "))
}

// show prints text as it is.
func (p *prompter) show(text string) {
	if p.err == nil {
		_, p.err = fmt.Fprintln(p.out, text)
	}
}

// text repeats the question until check accepts the answer. An empty answer selects the proposal.
func (p *prompter) text(question, proposal string, check func(string) error) string {
	if proposal != "" {
		question += " [" + proposal + "]"
	}
	for p.err == nil {
		answer := cmp.Or(p.read(question+": "), proposal)
		refused, invalid := errors.AsType[*refusal.Error](check(answer))
		if !invalid {
			return answer
		}
		p.say("  %s; %s", refused.Message, refused.Next)
	}
	return ""
}

// list asks for words separated by spaces or commas. An empty answer is not nil.
func (p *prompter) list(question string, proposal []string, check func([]string) error) []string {
	split := func(answer string) []string {
		if answer == none {
			return []string{}
		}
		return strings.FieldsFunc(answer, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	}
	shown := none
	if len(proposal) > 0 {
		shown = strings.Join(proposal, " ")
	}
	return split(p.text(question, shown, func(answer string) error { return check(split(answer)) }))
}

func (p *prompter) confirm(question string, proposal bool) bool {
	choices := " [y/N] "
	if proposal {
		choices = " [Y/n] "
	}
	for p.err == nil {
		switch strings.ToLower(p.read(question + choices)) {
		case "":
			return proposal
		case "y", "yes":
			return true
		case "n", "no":
			return false
		}
		p.say("  answer y or n")
	}
	return false
}

func (p *prompter) read(prompt string) string {
	if _, p.err = io.WriteString(p.out, ui.Printable(prompt)); p.err != nil {
		return ""
	}
	lines := make(chan string, 1)
	go func() { // a read from a terminal can't be cancelled, so it runs in its own goroutine
		defer close(lines)
		if line, err := p.in.ReadString('\n'); err == nil {
			lines <- line
		}
	}()
	select {
	case line, answered := <-lines:
		if answered {
			return strings.TrimSpace(line)
		}
	case <-p.ctx.Done():
	}
	p.say("")
	p.err = errAbandoned
	return ""
}
