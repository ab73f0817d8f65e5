package gc

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/gitops"
	"fr/runner"
)

// logLimit is the size above which the log is rotated. One old log is kept.
const logLimit = 256 << 10

// StartAfter starts a background sweep that outlives this process. It is called after an up or a down of w. It does
// nothing if FR_NO_AUTO_GC has a value other than 0, or if fr does not own w's worktree.
func StartAfter(ctx context.Context, w workspace.Workspace) {
	if off := os.Getenv("FR_NO_AUTO_GC"); (off != "" && off != "0") || !w.Record.Mode().OwnsWorktree() {
		return
	}
	self, err := os.Executable()
	if err == nil {
		err = runner.Detach(ctx, runner.Command{
			Name: self, Args: []string{"isolation", "gc", "--detached"}, Dir: "/", Env: gitops.Environ(),
		})
	}
	if err != nil {
		w.Project.Log.Warnf("gc did not start: %v", err)
	}
}

// RunDetached runs the sweep that StartAfter starts. It has a low priority, and writes each row that was not skipped to
// gc.log.
func RunDetached(ctx context.Context, operator repo.Operator) error {
	_ = syscall.Setpriority(syscall.PRIO_PGRP, 0, 10) // the sweep works without it
	path := filepath.Join(operator.Home.Cache, "gc.log")
	if info, err := os.Stat(path); err == nil && info.Size() > logLimit {
		if err := os.Rename(path, path+".1"); err != nil {
			return fmt.Errorf("rotate gc's log: %w", err)
		}
	}
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("open gc's log: %w", err)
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
