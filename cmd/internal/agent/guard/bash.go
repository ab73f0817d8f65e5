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

// maxExcerpt is how much of a command a verdict repeats.
const maxExcerpt = 120

// Bash keeps a session that has a sentinel out of its base clone, and has the
// operator asked about the commands that are theirs.
func (g Guard) Bash(ctx context.Context, command string) Verdict {
	sentinel, err := session.Armed(ctx, g.Home, g.Session)
	if err != nil {
		g.Log.Warnf("ignoring the session's sentinel: %v", err)
	}
	calls, unreadable := g.Calls(ctx, command)
	if sentinel != nil {
		base := baseCheckout{home: g.Home, sentinel: *sentinel, cache: map[string]bool{}}
		if i := slices.IndexFunc(calls, base.mayBeChangedBy); i >= 0 {
			return base.denial(calls[i])
		} else if unreadable != nil && base.contains(g.Dir, ".") {
			return denial("this session works in isolation, and fr can't tell whether this command stays out of the base clone: %s. Correct it, or split it up.",
				sanitize(unreadable.Error()))
		}
	}
	for _, call := range g.withNestedCalls(ctx, calls, "fr") {
		if fr, ok := ParseFr(call); ok && fr.reasonToAsk() != "" {
			return Verdict{Action: Ask, Reason: "fr: this is the operator's decision: " + fr.reasonToAsk() + "."}
		}
	}
	return Verdict{}
}

// baseCheckout is the checkout that a sentinel protects.
type baseCheckout struct {
	home     state.Home
	sentinel session.Sentinel
	// cache remembers the answers of holds.
	cache map[string]bool
}

// contains reports whether a path, as seen from dir, is part of the clone.
func (b baseCheckout) contains(dir, path string) bool {
	key := dir + "\x00" + path
	held, known := b.cache[key]
	if !known {
		resolved := safefs.Destination(dir, path)
		_, inside := safefs.Within(b.sentinel.RepoRoot, resolved)
		_, inWorktrees := safefs.Within(b.home.Worktrees(), resolved) // the clone may be the home folder
		held = inside && !inWorktrees && location.Of(b.home, resolved).Kind == location.BaseCheckout
		b.cache[key] = held
	}
	return held
}

func (b baseCheckout) mayBeChangedBy(call shell.Call) bool {
	if !b.contains(call.Dir, ".") {
		return false
	}
	files, known := filesWritten(call)
	return !known || slices.ContainsFunc(files, func(file shell.Word) bool {
		// The links under /dev lead to this process's streams, not to the command's.
		return !strings.HasPrefix(file.Text, "/dev/") && b.contains(call.Dir, file.Text)
	})
}

func (b baseCheckout) denial(call shell.Call) Verdict {
	what, where := "the write to "+excerpt(call.Output), "would happen"
	if len(call.Args) > 0 {
		what = `"` + excerpt(call.Args...) + `"`
	} else if call.Output == (shell.Word{Partial: true}) {
		what, where = "a write to a file whose name fr can't work out", "may happen"
	}
	if call.DirUncertain {
		where = "follows a change to a folder that fr can't work out, and so may happen"
	}
	next := "Make a workspace with `fr isolation up --branch BRANCH`, then use `fr isolation exec -- COMMAND`. Commands that only read are allowed here."
	if live := b.sentinel.Live(b.home); len(live) > 0 {
		next = "Build and test with `fr isolation exec -- COMMAND`; for git and the forge's client use `cd " + runner.Quote(live[len(live)-1]) + " && COMMAND`."
	}
	return denial("this session works in isolation, but %s %s in the base clone %s. %s", what, where, b.sentinel.RepoRoot, next)
}

func excerpt(words ...shell.Word) string {
	texts := shell.Texts(words)
	for i, word := range words {
		if word.Partial {
			texts[i] += "..."
		}
	}
	text := strings.Join(texts, " ")
	if len(text) > maxExcerpt {
		text = strings.ToValidUTF8(text[:maxExcerpt], "") + "..."
	}
	return sanitize(text)
}

// sanitize keeps the agent's own text from passing for a remedy.
func sanitize(text string) string { return ui.Printable(strings.ReplaceAll(text, "`", "'")) }
