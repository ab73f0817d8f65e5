package agent

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/agent/guard"
	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/state/safefs"
)

const (
	// unbindTimeout is below the 1.5 s that Claude Code allows for the hooks at the end of a session.
	unbindTimeout = time.Second
	// resumeReason is the reason that Claude Code gives when a session ends because the user resumes one.
	resumeReason = "resume"
	// compactSource is the source of a session that starts again in the middle of a turn, with a shorter history.
	compactSource = "compact"
)

// isolationSkills are the skills whose work belongs in a workspace.
var isolationSkills = []string{"fr-goal", "fr-brainstorming", "fr-execute", "fr-isolation"}

// skillNamedIn returns the isolation skill that a prompt calls for with a / or a $, or "".
func skillNamedIn(prompt string) string {
	for i, word := range strings.Fields(prompt) {
		word = strings.TrimRight(word, ".,;:!?")
		skill := word[strings.LastIndexAny(word, "$/:")+1:]
		if slices.Contains(isolationSkills, skill) && (word[0] == '$' || (word[0] == '/' && i == 0)) {
			return skill
		}
	}
	return ""
}

// armSentinel gives the session a sentinel for its base checkout if the skill that it has loaded is one of isolationSkills.
func (c Call) armSentinel(ctx context.Context, event harness.Event, skill string) error {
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

// skillReadBy returns the isolation skill whose SKILL.md one of the calls reads, or "". That is how an agent loads a skill in a harness
// that has no skill tool.
func (c Call) skillReadBy(calls []shell.Call) string {
	if len(c.Harness.Tools.Skill) > 0 {
		return ""
	}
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

// callsOfFr returns the calls of the event's command, unless that can't concern fr or its skills.
func callsOfFr(ctx context.Context, g guard.Guard, event harness.Event) []shell.Call {
	if !strings.Contains(event.Command(), "fr") {
		return nil
	}
	calls, _ := g.Calls(ctx, event.Command()) // even if part of the command can't be parsed, the rest may have run
	return calls
}

// afterCommand runs after a shell command. If that has brought up a workspace, a routed agent is told that it is there now.
func (c Call) afterCommand(ctx context.Context, g guard.Guard, event harness.Event) error {
	calls := callsOfFr(ctx, g, event)
	err := errors.Join(c.armSentinel(ctx, event, c.skillReadBy(calls)), c.bindSession(ctx, event, calls))
	if slices.ContainsFunc(calls, func(call shell.Call) bool { fr, _ := guard.ParseFr(call); return fr.Verb == guard.Up }) {
		err = errors.Join(err, c.tellWhere(ctx, event))
	}
	return errors.Join(err, c.noteActivity(ctx, event, session.Working))
}

// startSession gives a resumed session back what it had, and binds one that starts in a workspace. It runs for a subagent too.
func (c Call) startSession(ctx context.Context, event harness.Event) error {
	if err := session.CheckID(event.SessionID); err != nil || event.AgentID != "" {
		return cmp.Or(err, c.tellWhere(ctx, event))
	}
	err := session.Resume(ctx, c.Home, c.session(event))
	w, found, findErr := c.caller(event).Workspace(ctx, event.Dir())
	if !found {
		return errors.Join(err, findErr)
	}
	_, bindErr := session.Bind(ctx, c.Home, w.Project.Git.CommonDir, w.Record.Branch, c.session(event))
	noteErr := c.changeNote(ctx, event, func(note *session.AgentNote) {
		if note.Launched && !slices.Contains(note.Bound, event.SessionID) {
			note.Bound = append(note.Bound, event.SessionID)
		} else if !note.Launched && event.Source != compactSource {
			note.Set(session.Waiting)
		}
	})
	return errors.Join(err, bindErr, noteErr, c.tellWhere(ctx, event))
}

// bindSession binds the session to each workspace that the command used with `up` or
// `exec`, and may remove the sentinel after a `down`. It checks whether the workspace exists, and ignores the command's
// exit status.
func (c Call) bindSession(ctx context.Context, event harness.Event, calls []shell.Call) (failure error) {
	if event.AgentID != "" { // a subagent has its parent's session id
		return nil
	}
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

// endSession removes the binding and the sentinel of a session that has ended.
func (c Call) endSession(ctx context.Context, event harness.Event) error {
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
	var err error
	if c.launch.ID == "" { // `fr run` does this when its harness has ended
		var subagents []string
		err = c.changeNote(ctx, event, func(note *session.AgentNote) {
			note.Set(session.Gone)
			subagents = note.Subagents
		})
		for _, dir := range subagents {
			err = errors.Join(err, tidyLater(ctx, dir))
		}
	}
	return errors.Join(err, session.End(ctx, c.Home, commonDir, event.SessionID))
}

// session returns the event's session, or the zero value if the event has no valid session id.
func (c Call) session(event harness.Event) session.Session {
	if session.CheckID(event.SessionID) != nil {
		return session.Session{}
	}
	return session.Session{ID: event.SessionID, Harness: string(c.Harness.Name)}
}
