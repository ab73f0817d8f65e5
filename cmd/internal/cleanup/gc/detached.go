package gc

import (
	"context"
	"os"
	"path/filepath"
	"syscall"

	"fr/gitops"
	"fr/runner"
	"fr/state"
)

// logLimit is the size at which the log makes way for a new one. One old log is kept.
const logLimit = 256 << 10

func lockPath(home state.Home) string { return filepath.Join(home.Cache, "locks", "gc") }

// Start begins a sweep that outlives this process, unless FR_NO_AUTO_GC says not to.
func Start(ctx context.Context) error {
	if value := os.Getenv("FR_NO_AUTO_GC"); value != "" && value != "0" {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return runner.Detach(ctx, runner.Command{Name: self, Args: []string{"isolation", "gc", "--detached"}, Dir: "/", Env: gitops.Environ()})
}

// Background lowers this process's priority, and opens the log of detached sweeps.
func Background(home state.Home) (*os.File, error) {
	_ = syscall.Setpriority(syscall.PRIO_PGRP, 0, 10) // a courtesy
	path := filepath.Join(home.Cache, "gc.log")
	if info, err := os.Stat(path); err == nil && info.Size() > logLimit {
		if err := os.Rename(path, path+".1"); err != nil {
			return nil, err
		}
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}
