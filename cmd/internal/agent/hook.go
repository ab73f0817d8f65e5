// Package agent answers the hooks that a coding agent's harness calls.
package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"fr/cmd/internal/agent/guard"
	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/repo"
)

// eventTimeout is how long a hook waits for its event, so that a guard can still answer before its harness gives up.
const eventTimeout = 5 * time.Second

// Hook is the name of one of fr's hooks.
type Hook string

// The hooks.
const (
	EditGate       Hook = "edit-gate"
	BashGuard      Hook = "bash-guard"
	PushGuard      Hook = "push-guard"
	Sentinel       Hook = "sentinel"
	SessionBind    Hook = "session-bind"
	SessionUnbind  Hook = "session-unbind"
	WorktreeCreate Hook = "worktree-create"
	WorktreeRemove Hook = "worktree-remove"
)

// Essential reports whether the harness must stop when the hook fails. Any other failure is only a warning.
func (h Hook) Essential() bool { return h == WorktreeCreate }

// Call is one run of a hook.
type Call struct {
	repo.Operator
	Harness harness.Harness
	In      io.Reader
	Out     io.Writer
}

// Run reads the event, does the hook's job, and writes its answer.
func (c Call) Run(ctx context.Context, hook Hook) error {
	event, err := harness.Read[harness.Event](ctx, c.In, eventTimeout)
	if err != nil && hook == EditGate {
		return c.answer(guard.UnreadableEdit(err))
	} else if err != nil {
		return err
	}
	g := guard.Guard{Operator: c.Operator, Session: event.SessionID, Dir: event.Dir()}
	switch hook {
	case EditGate:
		return c.answer(judgeEdit(ctx, g, event))
	case BashGuard:
		return c.answer(g.Bash(ctx, event.Command()))
	case PushGuard:
		return c.answer(g.Push(ctx, event.Command()))
	case Sentinel:
		return c.armSentinel(ctx, event)
	case SessionBind:
		return c.bindSession(ctx, g, event)
	case SessionUnbind:
		return c.unbindSession(ctx, event)
	case WorktreeCreate:
		return c.createWorktree(ctx, event)
	case WorktreeRemove:
		return c.removeWorktree(ctx, event)
	}
	return fmt.Errorf("there is no hook named %s", hook)
}

func judgeEdit(ctx context.Context, g guard.Guard, event harness.Event) guard.Verdict {
	if !event.IsEdit() {
		return guard.Verdict{}
	}
	paths := event.Paths()
	if len(paths) == 0 {
		return guard.UnreadableEdit(errors.New("it names no file"))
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
