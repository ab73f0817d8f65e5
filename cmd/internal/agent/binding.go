package agent

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"fr/cmd/internal/agent/guard"
	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/state/safefs"
)

const (
	// unbindTimeout is below the 1.5 s that Claude Code allows for the hooks at the end of a session.
	unbindTimeout = time.Second
	// resumeReason is the reason that Claude Code gives when a session ends because the user resumes one.
	resumeReason = "resume"
)

// isolationSkills are the skills whose work belongs in a workspace.
var isolationSkills = []string{"fr-goal", "fr-brainstorming", "fr-execute", "fr-isolation"}

// armSentinel gives the session a sentinel for its base checkout when the agent loads one of isolationSkills.
func (c Call) armSentinel(ctx context.Context, event harness.Event) error {
	skill := event.Skill()
	if len(c.Harness.Tools.Skill) == 0 && skill == "" {
		skill = c.skillReadWithShell(ctx, event)
	}
	if !slices.Contains(isolationSkills, skill) {
		return nil
	} else if err := session.CheckID(event.SessionID); err != nil {
		return err
	}
	loc := location.Of(c.Home, safefs.Destination(event.Dir(), "."))
	if loc.Kind == location.OutsideGit {
		return nil
	}
	repo := loc.Outermost()
	if loc.Kind == location.BaseCheckout { // an outer repository may be no project at all, but a home folder kept in git
		repo = loc.Repos[max(0, slices.IndexFunc(loc.Repos, location.RepoOptedIn))]
	}
	base := repo.Here.Dir
	if repo.InLinkedWorktree() {
		var err error
		if base, err = c.ProjectAt(repo.CommonDir).Base(ctx); err != nil || base == "" {
			return err
		}
	}
	return session.Arm(ctx, c.Home, event.SessionID, base, skill)
}

// skillReadWithShell returns the isolation skill whose SKILL.md the event's command reads, or "". That is how an agent
// loads a skill in a harness that has no skill tool.
func (c Call) skillReadWithShell(ctx context.Context, event harness.Event) string {
	calls, _ := guard.Guard{Operator: c.Operator, Dir: event.Dir()}.Calls(ctx, event.Command())
	for _, call := range calls {
		if !slices.Contains([]string{"cat", "sed", "head", "nl"}, call.Program()) {
			continue
		}
		for _, arg := range call.Args {
			if skill := path.Base(path.Dir(arg.Text)); path.Base(arg.Text) == "SKILL.md" && slices.Contains(isolationSkills, skill) {
				return skill
			}
		}
	}
	return ""
}

// bindSession runs after a shell command. It binds the session to each workspace that the command used with `up` or
// `exec`, and may remove the sentinel after a `down`. It checks whether the workspace exists, and ignores the command's
// exit status.
func (c Call) bindSession(ctx context.Context, g guard.Guard, event harness.Event) (failure error) {
	if event.AgentID != "" { // a subagent has its parent's session id
		return nil
	}
	calls, _ := g.Calls(ctx, event.Command()) // even if part of the command can't be parsed, the rest may have run
	for _, call := range calls {
		fr, ok := guard.ParseFr(call)
		if !ok || !fr.HasEffect() || !slices.Contains([]guard.Verb{guard.Up, guard.Exec, guard.Down}, fr.Verb) {
			continue
		} else if err := session.CheckID(event.SessionID); err != nil {
			return err
		}
		switch w, err := fr.Workspace(ctx, c.Operator, event.SessionID); {
		case fr.Verb != guard.Down && err == nil:
			_, err := session.Bind(ctx, c.Home, w.Project.Git.CommonDir, w.Record.Branch, c.session(event))
			failure = errors.Join(failure, err)
		case fr.Verb == guard.Down && workspace.IsAbsent(err):
			failure = errors.Join(failure, session.DisarmIfDone(ctx, c.Home, event.SessionID))
		}
	}
	return failure
}

// unbindSession removes the binding and the sentinel of a session that has ended.
func (c Call) unbindSession(ctx context.Context, event harness.Event) error {
	if event.Reason == resumeReason {
		return nil
	} else if err := session.CheckID(event.SessionID); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, unbindTimeout)
	defer cancel()
	commonDir := ""
	if loc := location.Of(c.Home, safefs.Destination(event.Dir(), ".")); loc.Kind != location.OutsideGit {
		commonDir = loc.Outermost().CommonDir
	}
	_, err := session.Detach(ctx, c.Home, commonDir, event.SessionID)
	return errors.Join(err, session.Disarm(c.Home, event.SessionID))
}

// session returns the event's session, or the zero value if the event has no valid session id.
func (c Call) session(event harness.Event) session.Session {
	if session.CheckID(event.SessionID) != nil {
		return session.Session{}
	}
	return session.Session{ID: event.SessionID, Harness: string(c.Harness.Name)}
}
