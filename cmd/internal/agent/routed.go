package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"fr/cmd/internal/agent/codex"
	"fr/cmd/internal/agent/guard"
	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/route"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/runner"
	"fr/state/safefs"
)

// beforeCommand guards a command that will run on the host, or else sees to it that the command reaches `fr route`, which guards it.
func (c Call) beforeCommand(ctx context.Context, g guard.Guard, event harness.Event) error {
	var target *route.Target
	if c.Route && event.IsCommand() {
		var err error
		if target, err = c.targetOfCommand(ctx, event); err != nil {
			return c.denyFor(err)
		}
	}
	command := event.Command()
	switch {
	case target == nil:
		verdict := g.Command(ctx, command)
		if verdict.Action == guard.Ask && c.Harness.Routing.Way == harness.ByRewriting && strings.Contains(command, "--yes") {
			verdict.Action = guard.Deny // the rule that lets fr leave Codex's sandbox can't tell this flag from others
		}
		return errors.Join(c.answer(verdict), c.noteActivity(ctx, event, session.Working))
	case c.Harness.Routing.Way == harness.ByRewriting:
		rewritten, err := codex.Rewrite(ctx, g, target.Record.Worktree, event.Transcript, command)
		if err != nil {
			return c.denyFor(err)
		}
		return c.Harness.Rewrite(c.Out, rewritten)
	case c.Harness.CanAsk && strings.Contains(command, "fr"):
		calls, _ := g.Calls(ctx, command) // fr route does not run on the host what can't be parsed
		return c.answer(g.OperatorsOnly(ctx, calls))
	}
	return nil
}

// targetOfCommand fails if the command has a target, but would not get there.
func (c Call) targetOfCommand(ctx context.Context, event harness.Event) (*route.Target, error) {
	target, err := c.caller(event).Target(ctx, event.Dir())
	if target == nil || err != nil {
		return nil, err
	}
	if onHost, inContainer := target.OnHost(event.Dir()); inContainer && onHost != event.Dir() && target.Root != target.Record.RepoRoot {
		return nil, refusal.New(refusal.NotRouted, "%s is the folder's name in the container", event.Dir()).Then("use %s", onHost)
	}
	if routing := c.Harness.Routing; routing.ShowsInEnvironment() && !routing.IsInEffect() {
		refused := refusal.New(refusal.NotRouted, "%s does not name fr's shell, so this command would run on the host",
			cmp.Or(routing.Variable, routing.OnPath+" on PATH"))
		if c.launch.ID != "" {
			return nil, refused.Then("stop, and tell the operator that a setting, or the script that starts %s, changes it", c.Harness.Name)
		}
		return nil, refused.Then("stop, and ask the operator to run `fr agent install %s --route`", c.Harness.Name)
	}
	if c.launch.ID != "" {
		if _, err := os.Stat(c.launch.Dir(c.Home)); err != nil {
			return nil, route.RefuseLostLaunch()
		}
	}
	return target, nil
}

// denyFor stops a step because of an error. A hook that only failed would let it run on the host.
func (c Call) denyFor(err error) error { return c.Harness.Deny(c.Out, reasonOf(err)) }

func reasonOf(err error) string {
	reason := ui.OneLine(err)
	if refused, ok := errors.AsType[*refusal.Error](err); ok && refused.Next != "" {
		reason = refused.Message + "; " + refused.Next
	}
	return "fr: " + ui.Printable(reason) + "."
}

// pointAtHost denies a file tool a path that is the container's, and names the same file on the host. It does not change the path, since
// the harness may already have applied the user's rules to it.
func (c Call) pointAtHost(ctx context.Context, event harness.Event) guard.Verdict {
	if !c.Route {
		return guard.Verdict{}
	}
	target, err := c.caller(event).Target(ctx, event.Cwd)
	if workspace.IsAbsent(err) && event.IsEdit() { // the file would be written where nobody looks for it
		return guard.Verdict{Action: guard.Deny, Reason: reasonOf(err)}
	} else if target == nil { // the next command reports a failure
		return guard.Verdict{}
	}
	for _, path := range append(event.Paths(), event.Input.DirPath) {
		_, isOwn := safefs.Within(target.Record.Worktree, path)
		if onHost, inContainer := target.OnHost(filepath.Clean(path)); inContainer && !isOwn {
			return guard.Verdict{Action: guard.Deny, Reason: ui.Printable(fmt.Sprintf(
				"fr: %s is the name in the container, and this tool works on the host. Use %s, which is the same file.", path, onHost))}
		}
	}
	return guard.Verdict{}
}

// tellWhere tells a routed agent where it is.
func (c Call) tellWhere(ctx context.Context, event harness.Event) error {
	if !c.Route {
		return nil
	}
	target, err := c.caller(event).Target(ctx, event.Dir())
	if target == nil {
		return err
	}
	return c.Harness.Tell(c.Out, event, fmt.Sprintf(whereText, runner.Quote(target.Record.Branch), target.Record.Worktree, target.Root))
}

const whereText = `You are in the fr workspace of the branch %[1]s. Its files are in %[2]s.
Your shell commands run in the workspace's container, where the same files are in %[3]s. Run them directly, without "fr exec".
Your file tools work on the host. In them and in commands, use relative paths or those under %[2]s, even if a command prints the other.
The container and the host share nothing else, not even /tmp. The base checkout is not yours to change.
A subagent with a worktree of its own starts from your last commit.
Only fr, gh, glab, tea, and git's fetch, pull and push run on the host, which has the logins. You may pipe them into a filter such as ` +
	`grep, head or jq, and join them to other commands with && or ;. Keep a file that they read or write in the worktree.
They work when you type them, although "which" does not find them, and not from a script or a function.`
