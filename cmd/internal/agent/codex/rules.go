// Package codex has what is particular to the Codex CLI: the rewriting of its commands, its rules, and asking it about its settings.
package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"fr/cmd/internal/agent/guard"
	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/textfile"
	"fr/cmd/internal/workspace/session"
	"fr/runner"
	"fr/state/safefs"
)

const maxRulesSize = 1 << 20

// decision is what a rule says of a command.
type decision string

const (
	prompt    decision = "prompt"
	forbidden decision = "forbidden"
)

// RouteRules returns the rules that let a rewritten command leave Codex's sandbox, from which no container can be reached. program is
// how the command names fr.
func RouteRules(program string) string {
	words, _ := json.Marshal(invocation(program)) // a JSON list of strings is one of Starlark too
	// Up to its --, because with another --harness, fr would run a line on the host where there is no workspace.
	start := fmt.Sprintf(`prefix_rule(pattern=%s, "route", "--harness", %q, `, words[:len(words)-1], harness.Codex.Name)
	return start + `"--"], decision="allow")` + "\n" + start + `"` + harness.AskFlag + `", "--"], decision="prompt")` + "\n"
}

// invocation returns the words that start a program. No rule matches a command whose first word is quoted.
func invocation(program string) []string {
	if runner.Quote(program) != program {
		return []string{"/usr/bin/env", program}
	}
	return []string{program}
}

// Rewrite returns the command that routes a line. Codex's rules will see only that, so Rewrite applies them to the line: it refuses one
// that they forbid, and marks one that they, fr or the session would ask the operator about.
func Rewrite(ctx context.Context, g guard.Guard, worktree, transcript, line string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := shell.Parse(line)
	if err != nil {
		return "", refusal.New(refusal.NotRouted, "the operator's rules can't be applied to a command that does not parse: %v", err).
			Then("correct it")
	}
	calls, _ := g.CallsIn(ctx, file.Stmts, g.Dir) // the commands as they are written are all there
	commands := asWritten(file)
	for _, call := range calls {
		commands = append(commands, shell.Texts(call.Args))
	}
	if len(calls) == 1 && calls[0].Program() == filepath.Base(self) && len(calls[0].Args) > 3 && calls[0].Args[1].Text == "route" {
		return Rewrite(ctx, g, worktree, transcript, calls[0].Args[len(calls[0].Args)-1].Text) // another hook of fr's came first
	}
	asks, err := applyRules(ctx, readRules(worktree, g.Dir), commands)
	if err != nil {
		return "", err
	}
	words := invocation(self)
	if len(words) > 1 && session.CurrentLaunch().ID == "" { // an install's rule knows fr by its name alone
		words = []string{"fr"}
	}
	words = append(words, "route", "--harness", string(harness.Codex.Name))
	if asks || wouldAskAboutAll(transcript) || g.OperatorsOnly(ctx, calls).Action == guard.Ask {
		words = append(words, harness.AskFlag)
	}
	// No rule matches a command that has a backslash outside quotes.
	return strings.ReplaceAll(runner.Join(append(words, "--", line)...), `'\''`, `'"'"'`), nil
}

// asWritten lists the simple commands of a script with their wrappers, such as sudo, which shell.Calls leaves out.
func asWritten(file *syntax.File) (commands [][]string) {
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, isCall := node.(*syntax.CallExpr); isCall {
			var words []string
			for _, word := range call.Args {
				words = append(words, word.Lit())
			}
			commands = append(commands, words)
		}
		return true
	})
	return commands
}

// readRules returns the text of each file of rules, by its path, that applies in the folder dir and restricts anything.
func readRules(worktree, dir string) map[string]string {
	folders := []string{"/etc/codex", harness.Codex.Dir(""), harness.Codex.Dir(worktree)}
	for ; dir != worktree && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, inside := safefs.Within(worktree, dir); inside {
			folders = append(folders, harness.Codex.Dir(dir))
		}
	}
	rules := map[string]string{}
	for _, folder := range folders {
		entries, _ := os.ReadDir(filepath.Join(folder, "rules")) // most have none
		for _, entry := range entries {
			path := filepath.Join(folder, "rules", entry.Name())
			text, _ := textfile.Read(path, maxRulesSize) // Codex reports a file that can't be read
			if filepath.Ext(path) == ".rules" && (strings.Contains(text, string(prompt)) || strings.Contains(text, string(forbidden))) {
				rules[path] = text
			}
		}
	}
	return rules
}

// applyRules has Codex judge each command whose program a rule mentions. That takes longer than running most commands.
func applyRules(ctx context.Context, rules map[string]string, commands [][]string) (asks bool, _ error) {
	slices.SortFunc(commands, slices.Compare)
	for _, command := range slices.CompactFunc(commands, slices.Equal) {
		args := []string{"execpolicy", "check", "--resolve-host-executables"}
		mentioned := false
		for path, text := range rules {
			args = append(args, "--rules", path)
			mentioned = mentioned || (len(command) > 0 && command[0] != "" && strings.Contains(text, filepath.Base(command[0])))
		}
		if !mentioned {
			continue
		}
		var answer struct{ Decision decision }
		args = slices.Concat(args, []string{"--"}, command)
		out, err := runner.Capture(ctx, runner.Command{Name: string(harness.Codex.Name), Args: args})
		if err == nil {
			err = json.Unmarshal(out.Stdout, &answer)
		}
		if err != nil {
			return false, fmt.Errorf("apply the operator's rules: %w", err)
		} else if answer.Decision == forbidden {
			return false, refusal.New(refusal.NotRouted, "the operator's rules for Codex forbid `%s`", runner.Join(command...))
		}
		asks = asks || answer.Decision == prompt
	}
	return asks, nil
}
