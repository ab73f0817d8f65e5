package launch

import (
	"context"
	"fmt"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/review"
	"fr/runner"
)

// Summarize says what a harness that has ended has left in its workspace, and what to do next. It asks no forge. flags are
// those with which to run it again.
func Summarize(ctx context.Context, w workspace.Workspace, h harness.Harness, code int, flags ...string) {
	log, ended := w.Project.Log, string(h.Name)+" has ended"
	if code != 0 {
		ended += fmt.Sprintf(" with exit code %d", code)
	}
	workspace.FollowRenames(ctx, w.Project)
	if locator, found := w.Project.Home.Enclosing(w.Record.Worktree); found {
		if current, err := workspace.ForBranch(w.Project, locator.Branch); err == nil {
			w = current
		}
	} else if w.Record.Mode().OwnsWorktree() {
		log.Noticef("%s; its workspace was removed meanwhile", ended)
		return
	}
	again := runner.Join(append([]string{"fr", "run", string(h.Name), w.Record.Branch}, flags...)...)
	change, dirty, err := changeIn(ctx, w)
	switch {
	case err != nil:
		log.Noticef("%s; what it left in %s is unknown: %s", ended, w.Record.Branch, ui.OneLine(err))
		log.Detailf("next: see `fr ls`")
	case change.Files == 0:
		log.Noticef("%s; %s has no changes", ended, w.Record.Branch)
		log.Detailf("next: go on with `%s`, or remove the workspace with `%s`", again, w.CommandLine("down"))
	default:
		size := fmt.Sprintf("%s changes %s (+%d -%d)", w.Record.Branch, ui.Count(change.Files, "file"), change.Added, change.Deleted)
		if dirty {
			log.Noticef("%s; %s, not all committed", ended, size)
			log.Detailf("next: review with `%s`, or go on with `%s`", w.CommandLine("diff"), again)
			return
		}
		log.Noticef("%s; %s, all committed", ended, size)
		log.Detailf("next: review with `%s`, then `%s`; or go on with `%s`", w.CommandLine("diff"), w.CommandLine("pr"), again)
	}
}

func changeIn(ctx context.Context, w workspace.Workspace) (_ review.Size, dirty bool, _ error) {
	diff, err := review.OpenDiff(ctx, w, review.DiffRequest{})
	if err != nil {
		return review.Size{}, false, err
	}
	defer diff.Close()
	summary, err := diff.Summary(ctx)
	if err != nil {
		return review.Size{}, false, err
	}
	files, err := w.Files(ctx)
	return summary.Change, files.Dirty(), err
}
