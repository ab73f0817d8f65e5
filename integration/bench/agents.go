package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/creack/pty"
)

func init() { suites["agents"] = benchAgents }

// benchAgents holds what runs around each of an agent's steps against git's cheapest query.
func benchAgents(b *bed) {
	const limit, pairs = 4, 150
	b.repo("app", 500, map[string]string{".fr/profiles.yaml": "", ".gitignore": "*.log\n"})
	worktree := b.upTo(0, 1)[0]
	b.run("fr", "isolation", "attach", "--session", "s1")
	edit := func(dir string) string {
		return fmt.Sprintf(`{"tool_name":"Edit","tool_input":{"file_path":%q}}`, filepath.Join(dir, "src/000/1.txt"))
	}
	steps := []struct{ title, args, input, want string }{
		{"edit-gate that passes", "hook edit-gate", edit(worktree), ""},
		{"edit-gate that denies", "hook edit-gate", edit(b.dir), `"deny"`},
		{"statusline", "statusline --format claude", `{"session_id":"s1"}`, "branch: w0"},
	}

	// Nobody reads this terminal, so a query to it would hang.
	controller, terminal, err := pty.Open()
	must(err)
	defer controller.Close()
	defer terminal.Close()
	b.env = append(b.env, "TERM=xterm-256color")

	measure := func(setting string, stderr io.Writer) {
		run := func(program, args, input, want string) side {
			return side{run: func() {
				command := b.command(program, strings.Fields(args)...)
				command.Stdin, command.Stderr = strings.NewReader(input), stderr
				if stderr == terminal {
					command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 2}
				}
				out, err := command.Output()
				must(err)
				if !strings.Contains(string(out), want) || (want == "" && len(out) > 0) {
					must(fmt.Errorf("%s printed %q", command, out))
				}
			}}
		}
		for _, step := range steps {
			b.compare(step.title+", "+setting+" / git rev-parse", limit, pairs,
				run("fr", step.args, step.input, step.want), run("git", "rev-parse --show-toplevel", step.input, "app"))
		}
	}
	measure("1 workspace", nil)
	b.upTo(1, 100)
	measure("100 workspaces", nil)
	measure("100 workspaces, mute terminal", terminal)
}
