package gitdir

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/worktree/clone"
	"fr/state"
	"fr/state/safefs"
)

// This file copies, from one container's git folder to another's, what a project's setup leaves there: hooks and settings.

// SaveSetup copies those to a new folder. It leaves out the hooks that are still copies of the host's, which each container gets anew.
func (f Folder) SaveSetup(ctx context.Context, to string) error {
	saved, _ := state.ReadDocument[ledger](f.file(ledgerName)) // without it, all hooks are saved
	hostHooks := saved.Copies.HooksFrom
	if hostHooks == "" {
		hostHooks = f.realPath("hooks")
	}
	_, err := clone.Tree(ctx, f.Dir(), to, func(name string) bool {
		hook, isHook := strings.CutPrefix(name, "hooks/")
		if !isHook {
			return name != "hooks" && name != "config"
		} else if !slices.Contains(saved.Copies.Hooks, name) {
			return false
		}
		own, err := safefs.ReadFileIn(f.Dir(), name, maxFiles)
		original, _ := os.ReadFile(filepath.Join(hostHooks, hook))
		return err == nil && string(own) == string(original)
	})
	return err
}

// RestoreSetup puts what SaveSetup has saved in a folder that Prepare has made. No container may be running on it.
func (f Folder) RestoreSetup(ctx context.Context, from string) error {
	if !exists(from) { // the original had no private git folder
		return nil
	}
	return f.withRun(ctx, func(r *run) error {
		replaced := []string{"config"}
		if info, err := os.Lstat(filepath.Join(from, "hooks")); err == nil && !info.IsDir() { // it is a link to the project's own
			replaced = append(replaced, "hooks")
		} else {
			entries, _ := os.ReadDir(filepath.Join(from, "hooks"))
			for _, entry := range entries {
				replaced = append(replaced, "hooks/"+entry.Name())
			}
		}
		var err error
		for _, name := range replaced {
			if exists(filepath.Join(from, name)) {
				err = errors.Join(err, r.inside.Remove(name))
			}
		}
		return errors.Join(err, clone.Into(ctx, from, f.Dir()))
	})
}
