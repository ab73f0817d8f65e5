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
	// unbindTimeout stays within the 1.5 s that Claude Code gives a session's end.
	unbindTimeout = time.Second
	resumeReason  = "resume"
)

// isolationSkills are those whose work belongs in a workspace.
var isolationSkills = []string{"fr-goal", "fr-brainstorming", "fr-execute", "fr-isolation"}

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
	s := location.Of(c.Home, safefs.Destination(event.Dir(), "."))
	if s.Kind == location.OutsideGit {
		return nil
	}
	repo := s.Outermost()
	if s.Kind == location.BaseCheckout { // the ones further out may be no project, but a home folder kept in git
		repo = s.Repos[max(0, slices.IndexFunc(s.Repos, location.RepoOptedIn))]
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

// skillReadWithShell is for a harness that has no tool for skills: its agent reads their files with the shell.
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

// bindSession goes by what the command left behind, not by how it says it ended.
func (c Call) bindSession(ctx context.Context, g guard.Guard, event harness.Event) (failure error) {
	if event.AgentID != "" { // a subagent has its parent's session id
		return nil
	}
	calls, _ := g.Calls(ctx, event.Command()) // what did parse may have run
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

func (c Call) unbindSession(ctx context.Context, event harness.Event) error {
	if event.Reason == resumeReason {
		return nil
	} else if err := session.CheckID(event.SessionID); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, unbindTimeout)
	defer cancel()
	commonDir := ""
	if s := location.Of(c.Home, safefs.Destination(event.Dir(), ".")); s.Kind != location.OutsideGit {
		commonDir = s.Outermost().CommonDir
	}
	_, err := session.Detach(ctx, c.Home, commonDir, event.SessionID)
	return errors.Join(err, session.Disarm(c.Home, event.SessionID))
}

// session is the zero value when the event has no usable id.
func (c Call) session(event harness.Event) session.Session {
	if session.CheckID(event.SessionID) != nil {
		return session.Session{}
	}
	return session.Session{ID: event.SessionID, Harness: string(c.Harness.Name)}
}
