package cli

import (
	"fmt"
	"strings"
	"time"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/statusline"
)

// statusPatience is how long a status bar that sends nothing, yet leaves stdin open, is waited for.
const statusPatience = 500 * time.Millisecond

type statuslineCmd struct {
	Format statusline.Format `enum:"plain,ansi,oneline,claude" default:"plain" help:"The shape of the output: plain, ansi, oneline or claude."`
	Cwd    string            `placeholder:"DIR" help:"Describe this folder, and don't read stdin."`
}

func (statuslineCmd) Help() string {
	return examples("It reads the session and its folder from JSON on stdin, uses neither Docker nor the network, and always exits 0.",
		"fr statusline --format oneline --cwd .")
}

func (c statuslineCmd) Run(a *app) error {
	input := statusline.Input{Cwd: c.Cwd}
	if c.Cwd == "" && !isTerminal(a.In) {
		input, _ = harness.Read[statusline.Input](a.ctx, a.In, statusPatience) // the current folder will do
	}
	lines := statusline.Of(a.ctx, a.lenientOperator().Home, input).Lines(c.Format)
	_, err := fmt.Fprintln(a.Out, strings.Join(lines, "\n"))
	return err
}
