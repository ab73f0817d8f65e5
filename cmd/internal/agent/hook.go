// Package agent answers the hooks that a coding agent's harness calls.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"fr/cmd/internal/agent/guard"
	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/route"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace/session"
)

// eventTimeout is how long a hook waits for its event, so that a guard can still answer before its harness gives up.
const eventTimeout = 5 * time.Second

// Hook is the name of one of fr's hooks.
type Hook string

// The hooks.
const (
	EditGate       Hook = "edit-gate"
	BeforeRead     Hook = "before-read"
	BeforeCommand  Hook = "before-command"
	BashGuard      Hook = "bash-guard"
	PushGuard      Hook = "push-guard"
	Sentinel       Hook = "sentinel"
	SessionStart   Hook = "session-start"
	SessionBind    Hook = "session-bind"
	SessionUnbind  Hook = "session-unbind"
	AgentWorking   Hook = "agent-working"
	AgentWaiting   Hook = "agent-waiting"
	WorktreeCreate Hook = "worktree-create"
	WorktreeRemove Hook = "worktree-remove"
	SubagentTidy   Hook = "subagent-tidy"
)

// Hooks lists the names of all hooks, with commas between them.
const Hooks = string(EditGate + "," + BeforeRead + "," + BeforeCommand + "," + BashGuard + "," + PushGuard + "," + Sentinel + "," +
	SessionStart + "," + SessionBind + "," + SessionUnbind + "," + AgentWorking + "," + AgentWaiting + "," +
	WorktreeCreate + "," + WorktreeRemove + "," + SubagentTidy)

// Essential reports whether the harness must stop when the hook fails. Any other failure is only a warning.
func (h Hook) Essential() bool { return h == WorktreeCreate }

// Call is one run of a hook.
type Call struct {
	repo.Operator
	Harness harness.Harness
	// Route means that the session's commands are to run in its workspace's container.
	Route bool
	In    io.Reader
	Out   io.Writer

	launch session.Launch
}

// Run reads the event, does the hook's job, and writes its answer.
func (c Call) Run(ctx context.Context, hook Hook) error {
	c.launch = session.CurrentLaunch()
	if c.launch.Harness == harness.Copilot.Name && c.Harness.Name == harness.Claude.Name {
		return nil // Copilot runs a project's hooks for Claude Code besides its own
	}
	c.Route = c.Route || c.launch.ID != "" || c.Harness.Routing.IsInEffect()
	event, err := harness.Read[harness.Event](ctx, c.In, eventTimeout)
	switch {
	case err != nil && hook == EditGate:
		return c.answer(guard.UnreadableEdit(err))
	case err != nil && hook == BeforeCommand && c.Route:
		return c.denyFor(err)
	case err != nil:
		return err
	}
	return c.handle(ctx, hook, event.Normalized())
}

func (c Call) handle(ctx context.Context, hook Hook, event harness.Event) error {
	g := guard.Guard{Operator: c.Operator, Session: event.SessionID, Dir: event.Dir()}
	switch hook {
	case EditGate:
		return c.answer(c.judgeEdit(ctx, g, event))
	case BeforeRead:
		return c.answer(c.pointAtHost(ctx, event))
	case BeforeCommand:
		return c.beforeCommand(ctx, g, event)
	case BashGuard:
		return c.answer(g.Bash(ctx, event.Command()))
	case PushGuard:
		return c.answer(g.Push(ctx, event.Command()))
	case Sentinel:
		return c.armSentinel(ctx, event, cmp.Or(event.Skill(), c.skillReadBy(callsOfFr(ctx, g, event))))
	case SessionStart:
		return c.startSession(ctx, event)
	case SessionBind:
		return c.afterCommand(ctx, g, event)
	case SessionUnbind:
		return c.endSession(ctx, event)
	case AgentWorking:
		c.checkpointTurn(ctx, event)
		return errors.Join(c.armSentinel(ctx, event, skillNamedIn(event.Prompt)), c.noteActivity(ctx, event, session.Working))
	case AgentWaiting:
		if !event.AwaitsOperator() {
			return nil
		}
		return c.noteActivity(ctx, event, session.Waiting)
	case WorktreeCreate:
		return c.createWorktree(ctx, event)
	case WorktreeRemove:
		return c.removeWorktree(ctx, event)
	case SubagentTidy:
		return TidySubagent(ctx, c.Operator, event.WorktreePath)
	}
	return fmt.Errorf("there is no hook named %s", hook)
}

func (c Call) caller(event harness.Event) route.Caller {
	return route.Caller{Operator: c.Operator, Session: event.SessionID, Launch: c.launch}
}

func (c Call) judgeEdit(ctx context.Context, g guard.Guard, event harness.Event) guard.Verdict {
	if !event.IsEdit() {
		return guard.Verdict{}
	}
	paths := event.Paths()
	if len(paths) == 0 {
		return guard.UnreadableEdit(errors.New("it names no file"))
	} else if verdict := c.pointAtHost(ctx, event); verdict.Action != guard.Pass {
		return verdict
	}
	return g.Edit(ctx, paths)
}

func (c Call) answer(verdict guard.Verdict) error {
	switch verdict.Action {
	case guard.Deny:
		return c.Harness.Deny(c.Out, verdict.Reason)
	case guard.Ask:
		return c.Harness.Ask(c.Out, verdict.Reason)
	default:
		return nil
	}
}
