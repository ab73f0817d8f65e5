package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/ignored"
)

// warnOfMissingHooks warns if core.hooksPath names a folder that the worktree lacks, because git then runs no hook and
// says nothing. That happens when an installer, such as husky's, generates the folder and git ignores it.
func (w Workspace) warnOfMissingHooks(ctx context.Context) {
	if !w.Record.Mode().OwnsWorktree() {
		return
	}
	folder, err := w.Project.Git.HooksPath(ctx)
	if err != nil {
		w.Project.Log.Warnf("can't tell whether git's hooks run in this workspace: %s", ui.OneLine(err))
	}
	if !filepath.IsLocal(folder) {
		return
	}
	if _, err := os.Lstat(filepath.Join(w.Record.Worktree, folder)); errors.Is(err, fs.ErrNotExist) {
		w.Project.Log.Warnf("core.hooksPath names %s, which this worktree lacks, so git will skip those hooks", folder)
		w.Project.Log.Detailf("next: run the project's hook installer in the workspace, or list %s in %s to copy it to new workspaces",
			filepath.Clean(folder), ignored.IncludeFile)
	}
}
