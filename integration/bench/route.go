package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fr/runner"
)

func init() { suites["route"] = benchRoute }

// benchRoute starts, for each command, what Claude Code starts under `fr run`: its hooks, and a bash that runs the shell prefix.
func benchRoute(b *bed) {
	b.useEngine()
	b.repo("app", 100, imageProfile)
	worktree := b.run("fr", "up", "work", "--print-path")
	id := b.run("docker", "ps", "-q", "--filter", "label=fr.worktree="+worktree)
	env, plugin := b.holdLaunch()
	var registered struct {
		Hooks map[string][]struct {
			Matcher string
			Hooks   []struct {
				Command string
				Args    []string
			}
		}
	}
	text, err := os.ReadFile(filepath.Join(plugin, "hooks/hooks.json"))
	must(errors.Join(err, json.Unmarshal(text, &registered)))
	b.dir, b.env = worktree, runner.Environ(env).With("CLAUDE_CODE_SESSION_ID=s1")
	event := fmt.Sprintf(`{"session_id":"s1","cwd":%q,"tool_name":"Bash","tool_input":{"command":"true"}}`, worktree)
	fire := func(name string) (printed string) {
		for _, group := range registered.Hooks[name] {
			if group.Matcher == "" || slices.Contains(strings.Split(group.Matcher, "|"), "Bash") {
				hook := b.command(group.Hooks[0].Command, group.Hooks[0].Args...)
				hook.Stdin = strings.NewReader(event)
				printed += output(hook)
			}
		}
		return printed
	}
	fire("SessionStart")
	folder := filepath.Join(b.root, "folder")
	line := runner.Join(runner.Environ(env).Get("CLAUDE_CODE_SHELL_PREFIX"),
		"source snapshot 2>/dev/null || true && eval true < /dev/null && pwd -P >| "+folder)
	b.compare("a routed true, with its hooks / docker exec", 1.35, 100, side{
		run: func() {
			if said := fire("PreToolUse") + b.run("bash", "-c", line) + fire("PostToolUse"); said != "" {
				must(fmt.Errorf("the command or a hook printed %q", said))
			}
		},
		after: func() { must(os.Remove(folder)) },
	}, b.running("docker", "exec", id, "true"))
}

// holdLaunch starts `fr run claude` with a stand-in that only waits. It returns the stand-in's environment, and the folder of fr's plugin.
func (b *bed) holdLaunch() (env []string, plugin string) {
	seen := filepath.Join(b.root, "seen")
	const standIn = "#!/bin/sh\n{ printf '%s\\0' \"$2\"; env -0; } >$ROOT/seen.new; mv $ROOT/seen.new $ROOT/seen; exec cat\n"
	must(os.WriteFile(filepath.Join(b.root, "shims", "claude"), []byte(standIn), 0o755))
	launch := b.command("fr", "run", "claude", "work")
	input, err := launch.StdinPipe()
	must(errors.Join(err, launch.Start()))
	b.cleanups = append(b.cleanups, func() { _, _ = input.Close(), launch.Wait() })
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		text, err := os.ReadFile(seen)
		if err == nil {
			fields := strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
			return fields[1:], fields[0]
		} else if time.Now().After(deadline) {
			must(err)
		}
	}
}
