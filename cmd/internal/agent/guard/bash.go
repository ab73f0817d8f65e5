package guard

import (
	"context"
	"slices"
	"strings"

	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace/session"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// maxShown is how much of a command a verdict repeats.
const maxShown = 120

// Bash keeps a session that has a sentinel out of its base clone, and has the
// operator asked about the commands that are theirs.
func (g Guard) Bash(ctx context.Context, command string) Verdict {
	sentinel, err := session.Armed(ctx, g.Home, g.Session)
	if err != nil {
		g.Log.Warnf("ignoring the session's sentinel: %v", err)
	}
	calls, unreadable := g.Calls(ctx, command)
	if sentinel != nil {
		base := baseClone{home: g.Home, sentinel: *sentinel, holding: map[string]bool{}}
		if i := slices.IndexFunc(calls, base.touchedBy); i >= 0 {
			return base.denial(calls[i])
		} else if unreadable != nil && base.holds(g.Dir, ".") {
			return denial("this session works in isolation, and fr can't tell whether this command stays out of the base clone: %s. Correct it, or split it up.",
				unquoted(unreadable.Error()))
		}
	}
	for _, call := range g.withBridged(ctx, calls, "fr") {
		if fr, ok := ParseFr(call); ok && fr.operatorOnly() != "" {
			return Verdict{Action: Ask, Reason: "fr: this is the operator's decision: " + fr.operatorOnly() + "."}
		}
	}
	return Verdict{}
}

// baseClone is the checkout that a sentinel protects.
type baseClone struct {
	home     state.Home
	sentinel session.Sentinel
	// holding remembers the answers of holds.
	holding map[string]bool
}

// holds reports whether a path, as seen from dir, is part of the clone.
func (b baseClone) holds(dir, path string) bool {
	key := dir + "\x00" + path
	held, known := b.holding[key]
	if !known {
		resolved := safefs.Destination(dir, path)
		_, inside := safefs.Within(b.sentinel.RepoRoot, resolved)
		_, inWorktrees := safefs.Within(b.home.Worktrees(), resolved) // the clone may be the home folder
		held = inside && !inWorktrees && location.Of(b.home, resolved).Kind == location.Clone
		b.holding[key] = held
	}
	return held
}

func (b baseClone) touchedBy(call shell.Call) bool {
	if !b.holds(call.Dir, ".") {
		return false
	}
	files, known := writes(call)
	return !known || slices.ContainsFunc(files, func(file shell.Word) bool {
		// The links under /dev lead to this process's streams, not to the command's.
		return !strings.HasPrefix(file.Text, "/dev/") && b.holds(call.Dir, file.Text)
	})
}

func (b baseClone) denial(call shell.Call) Verdict {
	what, where := "the write to "+shown(call.Output), "would happen"
	if len(call.Args) > 0 {
		what = `"` + shown(call.Args...) + `"`
	} else if call.Output == (shell.Word{Partial: true}) {
		what, where = "a write to a file whose name fr can't work out", "may happen"
	}
	if call.Adrift {
		where = "follows a change to a folder that fr can't work out, and so may happen"
	}
	next := "Make a workspace with `fr isolation up --branch BRANCH`, then use `fr isolation exec -- COMMAND`. Commands that only read are allowed here."
	if live := b.sentinel.Live(b.home); len(live) > 0 {
		next = "Build and test with `fr isolation exec -- COMMAND`; for git and the forge's client use `cd " + runner.Quote(live[len(live)-1]) + " && COMMAND`."
	}
	return denial("this session works in isolation, but %s %s in the base clone %s. %s", what, where, b.sentinel.RepoRoot, next)
}

func shown(words ...shell.Word) string {
	texts := shell.Texts(words)
	for i, word := range words {
		if word.Partial {
			texts[i] += "..."
		}
	}
	text := strings.Join(texts, " ")
	if len(text) > maxShown {
		text = strings.ToValidUTF8(text[:maxShown], "") + "..."
	}
	return unquoted(text)
}

// unquoted keeps the agent's own text from passing for a remedy.
func unquoted(text string) string { return ui.Printable(strings.ReplaceAll(text, "`", "'")) }
