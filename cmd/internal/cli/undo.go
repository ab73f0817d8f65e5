package cli

import (
	"strings"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/checkpoint"
)

type undoCmd struct {
	ID checkpointID `arg:"" optional:"" complete:"checkpoints" help:"The checkpoint to go back to. The default is the newest."`
	workspaceFlags
	formatFlags
}

func (undoCmd) Help() string {
	return examples("It gives back the files, the index and HEAD, and leaves ignored files alone. It first takes a checkpoint of the "+
		"present state, so a second `fr undo` takes the first one back. Without an id, it passes over the automatic checkpoints "+
		"that the workspace still matches.",
		"fr undo", "fr undo 7 -b feat/login")
}

func (c undoCmd) Run(a *app, w workspace.Workspace) error {
	undone, err := checkpoint.Undo(a.ctx, w, checkpoint.ID(c.ID))
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, undone, func() error { return a.printUndone(w, undone) })
}

func (a *app) printUndone(w workspace.Workspace, undone checkpoint.Undone) error {
	to, store := undone.Checkpoint, checkpoint.Of(w)
	if undone.Saved == 0 {
		defer a.log.Noticef("to go further back, name one from `%s`", store.CommandLine("checkpoint", "list"))
		if len(undone.Left) > 0 {
			return a.printf("%s still differs from checkpoint %s in %s; nothing was changed",
				w.Record.Branch, to.ID, ui.Count(len(undone.Left), "file"))
		}
		return a.printf("%s is already at checkpoint %s; nothing was changed", w.Record.Branch, to.ID)
	}
	var changes []string
	for _, change := range []struct {
		verb  string
		count int
	}{{"restored", undone.Written}, {"deleted", undone.Deleted}, {"restaged", undone.Restaged}} {
		if change.count > 0 {
			changes = append(changes, change.verb+" "+ui.Count(change.count, "file"))
		}
	}
	lines := []string{w.Record.Branch + " is back at checkpoint " + to.ID.String() + " (" + string(to.Kind) + ", " + ago(to.TakenAt) + ")"}
	if len(changes) > 0 {
		lines = append(lines, "  "+strings.Join(changes, ", "))
	}
	if undone.From != to.Commit {
		lines = append(lines, "  moved HEAD from "+describeCommit(checkpoint.Checkpoint{Commit: undone.From})+" to "+describeCommit(to))
	}
	defer a.log.Noticef("to take this back, run `%s`", store.CommandLine("undo", undone.Saved.String()))
	return a.printLines(lines)
}
