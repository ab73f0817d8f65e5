package cli

import (
	"fmt"
	"strings"
	"time"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/statusline"
)

// statusStdinTimeout limits the wait for input from a status bar that leaves stdin open but sends nothing.
const statusStdinTimeout = 500 * time.Millisecond

type statuslineCmd struct {
	Format statusline.Format `default:"plain" help:"The output format: plain, ansi, oneline or claude. Any other counts as plain."`
	Cwd    string            `placeholder:"DIR" help:"Describe this folder, and don't read stdin."`
}

func (statuslineCmd) Help() string {
	return examples("It reads the session and its folder from JSON on stdin, uses neither Docker nor the network, and always exits 0.",
		"fr statusline --format oneline --cwd .")
}

func (c statuslineCmd) Run(a *app) error {
	input := statusline.Input{Cwd: c.Cwd}
	if c.Cwd == "" && !isTerminal(a.In) {
		// Without usable input, the status line describes the current folder.
		input, _ = harness.Read[statusline.Input](a.ctx, a.In, statusStdinTimeout)
	}
	lines := statusline.Of(a.ctx, a.operatorWithOptionalHome().Home, input).Lines(c.Format)
	_, err := fmt.Fprintln(a.Out, strings.Join(lines, "\n"))
	return err
}
