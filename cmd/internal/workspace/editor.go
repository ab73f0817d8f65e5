package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/gitops"
	"fr/runner"
)

// editors are the programs that can attach to a container, in order of preference.
var editors = []string{"code", "cursor", "code-insiders"}

// EditorCommand returns the command that opens the workspace in an editor, and starts nothing. editor is "" for the usual one.
func (w Workspace) EditorCommand(ctx context.Context, editor string) ([]string, error) {
	if err := errors.Join(w.CheckOwner(), w.CheckReady()); err != nil {
		return nil, err
	}
	return w.mode().editorCommand(ctx, chooseEditor(editor), false)
}

// OpenInEditor resumes the workspace's container if it has one, and replaces this process with the editor. It returns only on failure.
func (w Workspace) OpenInEditor(ctx context.Context, editor string) error {
	editor = chooseEditor(editor)
	if _, err := runner.Find(editor); err != nil {
		return refusal.New(refusal.ToolMissing, "the editor's command %s was not found", editor).
			Then("put VS Code's `code` or Cursor's `cursor` on your PATH, or name another with --editor")
	}
	var args []string
	_, err := w.locked(ctx, func(w Workspace) (_ Outcome, err error) {
		if err = errors.Join(w.CheckReady(), w.Runtime().Touch()); err == nil {
			w.SyncGitOrWarn(ctx)
			args, err = w.mode().editorCommand(ctx, editor, true)
		}
		return "", err
	})
	if err != nil {
		return err
	}
	return runner.Replace(ctx, runner.Command{Name: args[0], Args: args[1:], Dir: w.Record.Worktree, Env: gitops.Environ()})
}

// chooseEditor returns the requested editor, else one of editors that $VISUAL or $EDITOR names, else the first that is installed.
func chooseEditor(requested string) string {
	if requested != "" {
		return requested
	}
	for _, variable := range []string{"VISUAL", "EDITOR"} {
		if program, _, _ := strings.Cut(os.Getenv(variable), " "); slices.Contains(editors, filepath.Base(program)) {
			return program
		}
	}
	installed := slices.IndexFunc(editors, func(name string) bool { _, err := runner.Find(name); return err == nil })
	return editors[max(installed, 0)]
}

// attachedContainerURI returns the address of a folder in a running container, as the Dev Containers extension writes it.
func attachedContainerURI(name, folder string) string {
	container, _ := json.Marshal(map[string]string{"containerName": "/" + name}) // strings can't fail
	return (&url.URL{Scheme: "vscode-remote", Host: fmt.Sprintf("attached-container+%x", container), Path: folder}).String()
}
