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

// holdsKey reports whether a text has the real key in it.
func (a account) holdsKey(text string) bool {
	return a.HasRealKey() && strings.Contains(text, a.Key)
}

// CheckFree refuses a workspace in which an agent runs on the host. If its container is to be replaced, it refuses any agent.
func CheckFree(w workspace.Workspace, replacing bool) error {
	for _, note := range session.AgentNotes(w.Runtime()) {
		switch {
		case note.State == session.Gone || (!note.Launched && !w.Record.Holds(note.Session)):
		case !note.Inside:
			return refusal.New(refusal.Busy,
				"%s runs on this machine in the worktree of %s, and would obey what an agent inside writes there",
				note.Harness, w.Record.Branch).Then("end it first, or choose another branch")
		case replacing:
			return refusal.New(refusal.Busy, "%s runs in the container of %s, and --rebuild would end it", note.Harness, w.Record.Branch).
				Then("wait for it, or leave out --rebuild")
		}
	}
	return nil
}

// checkWorkspace refuses a workspace in which the agent could reach the host, or read its key.
func (a Agent) checkWorkspace(ctx context.Context, w workspace.Workspace, box container.Container) error {
	if err := CheckFree(w, false); err != nil {
		return err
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
