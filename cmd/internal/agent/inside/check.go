package inside

import (
	"context"
	"path/filepath"
	"strings"

	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/state/safefs"
)

// shortestKey is the length below which a key is a dummy, such as a local server takes, and turns up in other text by chance.
const shortestKey = 12

// holdsKey reports whether a text has the real key in it.
func (a account) holdsKey(text string) bool {
	return len(a.Key) >= shortestKey && strings.Contains(text, a.Key)
}

// checkWorkspace refuses a workspace in which the agent could reach the host, or read its key.
func (a Agent) checkWorkspace(ctx context.Context, w workspace.Workspace, box container.Container) error {
	for _, note := range session.AgentNotes(w.Runtime()) {
		if note.State != session.Gone && !note.Inside && (note.Launched || w.Record.Holds(note.Session)) {
			return refusal.New(refusal.Busy,
				"%s runs on this machine in the worktree of %s, and would obey what an agent inside writes there",
				note.Harness, w.Record.Branch).Then("end it first, or choose another branch")
		}
	}
	if err := box.CheckFitsAgent(ctx); err != nil {
		return err
	}
	places, err := box.Exposing(ctx, a.user.holdsKey, a.user.loginFiles)
	if err != nil {
		return err
	}
	envFiles, _ := filepath.Glob(filepath.Join(escapeGlob(w.Record.Worktree), ".env*")) // the pattern is well formed
	for _, file := range envFiles {
		if text, _ := safefs.ReadFileIn(w.Record.Worktree, filepath.Base(file), 1<<20); a.user.holdsKey(string(text)) {
			places = append(places, "the file "+filepath.Base(file)+" in the worktree")
		}
	}
	if len(places) == 0 {
		return nil
	}
	return refusal.New(refusal.ForwardNotAllowed, "the container of %s could read %s's real login:", w.Record.Branch, a.name).
		Listing(places...).Then("take it out of those, or give the project a key of its own; then run the command again with --rebuild")
}

// escapeGlob makes a path match only itself.
func escapeGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(path)
}
