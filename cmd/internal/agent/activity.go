package agent

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/workspace/session"
	"fr/runner"
)

// noteActivity records for `fr ls` what the agent is doing, if it has a workspace.
func (c Call) noteActivity(ctx context.Context, event harness.Event, activity session.Activity) error {
	return c.changeNote(ctx, event, func(note *session.AgentNote) {
		note.Set(activity)
		if event.Prompt != "" && event.AgentID == "" {
			note.Session = event.SessionID
		}
	})
}

// changeNote changes the note of the event's agent, if that has a workspace. For an agent that the user started, it makes the note too.
func (c Call) changeNote(ctx context.Context, event harness.Event, change func(*session.AgentNote)) error {
	file, found, err := c.caller(event).AgentFile(ctx)
	if !found {
		return err
	}
	err = file.Update(ctx, c.launch.ID == "", func(note *session.AgentNote) {
		if c.launch.ID == "" && (note.State == "" || !note.Process.IsAlive()) {
			note.Harness, note.Session = string(c.Harness.Name), event.SessionID
			note.Process, note.Namespace = harnessProcess(), runner.Namespace()
			note.Set(session.Working)
		}
		change(note)
	})
	if errors.Is(err, fs.ErrNotExist) { // the workspace is being removed
		return nil
	}
	return err
}

// harnessProcess returns the nearest of fr's ancestors that is not there only to start the hook.
func harnessProcess() runner.ProcessID {
	process, err := runner.Self()
	for err == nil {
		if process, err = process.ParentProcess(); !slices.Contains([]string{"sh", "dash", "bash", "zsh", "fish", "fr"}, process.Name) {
			break
		}
	}
	return process.ProcessID
}
