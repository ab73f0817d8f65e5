package guard

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/workspace/session"
	"fr/runner"
	"fr/state/safefs"
)

const (
	// maxExcerpt is how many bytes of a command a verdict quotes.
	maxExcerpt = 120
	// maxHostCommands is how many of the commands that one line has fr run on the host are judged.
	maxHostCommands = 256
)

// Bash judges a command line. If the session has a sentinel, it denies commands that may change a guarded base checkout. In
// any session, it has the harness ask about the fr commands that need the operator's consent.
func (g Guard) Bash(ctx context.Context, command string) Verdict {
	calls, err := g.Calls(ctx, command)
	return g.judgeCalls(ctx, command, calls, err)
}

// Command is Bash and Push in one. A denial of either comes before a question.
func (g Guard) Command(ctx context.Context, command string) Verdict {
	calls, err := g.Calls(ctx, command)
	verdict := g.judgeCalls(ctx, command, calls, err)
	if verdict.Action != Deny {
		return cmp.Or(g.Pushes(ctx, calls), verdict)
	}
	return verdict
}

func (g Guard) judgeCalls(ctx context.Context, command string, calls []shell.Call, parseErr error) Verdict {
	sentinel, err := session.Armed(ctx, g.Home, g.Session)
	if err != nil {
		g.Log.Warnf("ignoring the session's sentinel: %v", err)
	}
	if sentinel != nil {
		typed := script{dir: g.Dir, calls: calls, err: parseErr}
		if verdict := g.judgeWrites(ctx, newBases(g.Home, *sentinel), typed, command); verdict.Action != Pass {
			return verdict
		}
	}
	return g.OperatorsOnly(ctx, calls)
}

// OperatorsOnly has the harness ask about the fr commands that need the operator's consent.
func (g Guard) OperatorsOnly(ctx context.Context, calls []shell.Call) Verdict {
	for _, call := range g.withNestedCalls(ctx, calls, "fr") {
		if fr, ok := ParseFr(call); ok && fr.reasonToAsk() != "" {
			return Verdict{Action: Ask, Reason: "fr: this is the operator's decision: " + fr.reasonToAsk() + "."}
		} else if ok && g.undoesAnother(ctx, fr) {
			return Verdict{Action: Ask, Reason: "fr: this is the operator's decision: the undo may be of another workspace."}
		}
	}
	return Verdict{}
}

// script is a command line, or a command that it has fr run on the host.
type script struct {
	dir   string
	calls []shell.Call
	// err says why calls may be incomplete.
	err error
	// notIsolated says why a recovery runs the command in the user's own files, if it does.
	notIsolated string
}

// judgeWrites judges the script of a command line, and then the commands that it has fr run on the host.
func (g Guard) judgeWrites(ctx context.Context, guarded bases, typed script, line string) Verdict {
	scripts := []script{typed}
	for i := 0; i < min(len(scripts), 1+maxHostCommands); i++ {
		s := scripts[i]
		for _, call := range s.calls {
			if write, found := guarded.writeBy(call); found {
				return guarded.denial(write, s.notIsolated)
			}
			scripts = append(scripts, g.hostScripts(ctx, call, line)...)
		}
		if s.err != nil && guarded.holding(safefs.Destination(s.dir, ".")) != "" {
			return denial("this session works in isolation, and fr can't tell whether this command changes the base checkout: %s. "+
				"Correct the command, or split it up.", sanitize(s.err.Error()))
		}
	}
	return Verdict{}
}

func (b bases) denial(write baseWrite, notIsolated string) Verdict {
	call := write.call
	what, where := "the write to "+excerpt(call.Output), "would happen in"
	if len(call.Args) > 0 {
		what = `"` + excerpt(call.Args...) + `"`
	} else if call.Output == (shell.Word{Partial: true}) {
		what, where = "a write to a file whose name fr can't work out", "may happen in"
	}
	switch {
	case write.encloses:
		where = "may change all of " + excerpt(write.file) + ", which contains"
	case write.named && len(call.Args) > 0:
		where = "may write to " + excerpt(write.file) + ", which is in"
	case !write.named && call.DirUncertain:
		where = "follows a change to a folder that fr can't work out, and so may happen in"
	}
	next := b.nextStep(write)
	if notIsolated != "" {
		next = fmt.Sprintf("The recovery is not isolated, since %s; `fr recovery run --isolation worktree -- COMMAND` runs in a copy. %s",
			notIsolated, next)
	}
	return denial("this session works in isolation, but %s %s the base checkout %s. %s", what, where, write.root, next)
}

// nextStep says how to do the work in a workspace of the repository that a write would change.
func (b bases) nextStep(write baseWrite) string {
	if write.encloses {
		return "Name only the files that you mean, and leave the checkout out."
	}
	intro, repoFlag := "", ""
	if write.root != b.sentinel.RepoRoot {
		intro, repoFlag = "That is another repository than this session's. ", " --repo "+runner.Quote(write.root)
	}
	exec, worktree := "`fr exec"+repoFlag+" -- COMMAND`", b.workspaceOf(write.root)
	toRead := ""
	if len(write.call.Args) > 0 {
		toRead = " If the command only reads it, give the command a copy."
	}
	switch {
	case worktree == "" && write.named:
		return intro + "Make a workspace with `fr up BRANCH" + repoFlag + "`, and use the path in the worktree that it prints." + toRead
	case worktree == "":
		return intro + "Make a workspace with `fr up BRANCH" + repoFlag + "`, then use " + exec + ". " +
			"Commands that only read are allowed here."
	case write.named:
		return intro + "Use the path in its workspace instead: `cd " + runner.Quote(worktree) + " && COMMAND`." + toRead
	}
	return intro + "Build, test and commit with " + exec + "; for the git host use `cd " + runner.Quote(worktree) + " && COMMAND`."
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
