package gc

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/gitops"
	"fr/runner"
	"fr/state"
)

// logLimit is the size at which the log makes way for a new one. One old log is kept.
const logLimit = 256 << 10

func lockPath(home state.Home) string { return filepath.Join(home.Cache, "locks", "gc") }

// StartAfter follows an up or a down with a sweep that outlives this process.
// It starts none if FR_NO_AUTO_GC says so, or if the workspace's checkout is someone else's.
func StartAfter(ctx context.Context, w workspace.Workspace) {
	if off := os.Getenv("FR_NO_AUTO_GC"); (off != "" && off != "0") || !w.Record.Mode().OwnsWorktree() {
		return
	}
	self, err := os.Executable()
	if err == nil {
		err = runner.Detach(ctx, runner.Command{Name: self, Args: []string{"isolation", "gc", "--detached"}, Dir: "/", Env: gitops.Environ()})
	}
	if err != nil {
		w.Project.Log.Warnf("gc did not start: %v", err)
	}
}

// RunDetached is the sweep that StartAfter starts. It has a low priority, and logs only what it changed or failed at.
func RunDetached(ctx context.Context, operator repo.Operator) error {
	_ = syscall.Setpriority(syscall.PRIO_PGRP, 0, 10) // the sweep works without it
	path := filepath.Join(operator.Home.Cache, "gc.log")
	if info, err := os.Stat(path); err == nil && info.Size() > logLimit {
		if err := os.Rename(path, path+".1"); err != nil {
			return err
		}
	}
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	operator.Log = ui.New(log, false)
	rows, err := Sweep{Operator: operator, Detached: true}.Run(ctx)
	for _, row := range rows {
		if row.Action != Skipped {
			operator.Log.Noticef("%s %s %s %s %s", time.Now().UTC().Format(time.RFC3339), row.Action, row.Verdict, row.Worktree, row.Detail)
		}
	}
	if err != nil { // nobody sees this process's stderr
		operator.Log.Errorf("%s", ui.OneLine(err))
	}
	return err
}
