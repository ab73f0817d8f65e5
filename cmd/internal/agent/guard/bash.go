package guard

import (
	"context"
	"slices"
	"strings"

	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/workspace/session"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// maxExcerpt is how many bytes of a command a verdict quotes.
const maxExcerpt = 120

// Bash judges a command line. If the session has a sentinel, it denies commands that may change the base checkout. In any
// session, it has the harness ask about the fr commands that need the operator's consent.
func (g Guard) Bash(ctx context.Context, command string) Verdict {
	sentinel, err := session.Armed(ctx, g.Home, g.Session)
	if err != nil {
		g.Log.Warnf("ignoring the session's sentinel: %v", err)
	}
	calls, parseErr := g.Calls(ctx, command)
	if sentinel != nil {
		base := baseCheckout{home: g.Home, sentinel: *sentinel, cache: map[string]bool{}}
		if i := slices.IndexFunc(calls, base.mayBeChangedBy); i >= 0 {
			return base.denial(calls[i])
		} else if parseErr != nil && base.contains(g.Dir, ".") {
			return denial("this session works in isolation, and fr can't tell whether this command changes the base checkout: %s. "+
				"Correct the command, or split it up.", sanitize(parseErr.Error()))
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
	// cache has the results of contains.
	cache map[string]bool
}

// contains reports whether a path, relative to dir, is in the base checkout and not in a worktree inside it.
func (b baseCheckout) contains(dir, path string) bool {
	key := dir + "\x00" + path
	contained, known := b.cache[key]
	if !known {
		resolved := safefs.Destination(dir, path)
		_, inside := safefs.Within(b.sentinel.RepoRoot, resolved)
		_, inWorktrees := safefs.Within(b.home.Worktrees(), resolved) // the base checkout may be the home folder
		contained = inside && !inWorktrees && location.Of(b.home, resolved).Kind == location.BaseCheckout
		b.cache[key] = contained
	}
	return contained
}

// mayBeChangedBy reports whether a call runs in the base checkout and may write to it.
func (b baseCheckout) mayBeChangedBy(call shell.Call) bool {
	if !b.contains(call.Dir, ".") {
		return false
	}
	files, known := filesWritten(call)
	return !known || slices.ContainsFunc(files, func(file shell.Word) bool {
		// Paths such as /dev/stdout would resolve to fr's own streams here, not to the command's.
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
	next := "Make a workspace with `fr up BRANCH`, then use `fr exec -- COMMAND`. " +
		"Commands that only read are allowed here."
	if live := b.sentinel.Live(b.home); len(live) > 0 {
		next = "Build and test with `fr exec -- COMMAND`; " +
			"for git and the forge's client use `cd " + runner.Quote(live[len(live)-1]) + " && COMMAND`."
	}
	return denial("this session works in isolation, but %s %s in the base checkout %s. %s", what, where, b.sentinel.RepoRoot, next)
}

// excerpt shortens words for a message. It marks what is unknown or cut off with "...".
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
