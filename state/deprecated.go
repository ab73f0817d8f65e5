package state

import (
	"context"
	"io/fs"
	"time"

	"fr/state/safefs"
)

// This file keeps released names working. Nothing in fr uses them.

// RealPath has moved.
//
// Deprecated: use [safefs.RealPath].
func RealPath(path string) string { return safefs.RealPath(path) }

// Within has moved.
//
// Deprecated: use [safefs.Within].
func Within(root, path string) (string, bool) { return safefs.Within(root, path) }

// Resolve has moved.
//
// Deprecated: use [safefs.Destination].
func Resolve(dir, path string) string { return safefs.Destination(dir, path) }

// Follow has moved.
//
// Deprecated: use [safefs.Follow].
func Follow(dir, path string) (resolved string, ends bool) { return safefs.Follow(dir, path) }

// ExpandHome has moved.
//
// Deprecated: use [safefs.ExpandHome].
func ExpandHome(path string) string { return safefs.ExpandHome(path) }

// Exists has moved.
//
// Deprecated: use [safefs.Exists].
func Exists(path string) (bool, error) { return safefs.Exists(path) }

// RemoveFile has moved.
//
// Deprecated: use [safefs.RemoveFile].
func RemoveFile(path string) error { return safefs.RemoveFile(path) }

// RemoveTree has moved.
//
// Deprecated: use [safefs.RemoveTree].
func RemoveTree(dir string) error { return safefs.RemoveTree(dir) }

// WriteFile has moved.
//
// Deprecated: use [safefs.WriteFile].
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	return safefs.WriteFile(path, data, mode)
}

// ClearUnfinished has moved.
//
// Deprecated: use [safefs.ClearUnfinished].
func ClearUnfinished(dir string) { safefs.ClearUnfinished(dir) }

// Touch has moved.
//
// Deprecated: use [safefs.Touch].
func Touch(path string) error { return safefs.Touch(path) }

// Touched has moved.
//
// Deprecated: use [safefs.ModTime].
func Touched(path string) time.Time { return safefs.ModTime(path) }

// Target is an older name.
//
// Deprecated: use [Mode].
type Target = Mode

// MarkerMode is an older name.
//
// Deprecated: use [Mode].
type MarkerMode = Mode

// These are older names.
//
// Deprecated: use [ModeDevcontainer], [ModeHost] and [ModeExternal].
const (
	TargetDevcontainer = ModeDevcontainer
	TargetWorktree     = ModeHost
	TargetExternal     = ModeExternal
	MarkerWorktree     = ModeHost
	MarkerExternal     = ModeExternal
)

// Acquire waits for the lock until ctx ends. If that takes a while, it calls waiting, which may be nil, once.
//
// Deprecated: use [LockFile] and [WithWaitNotice].
func Acquire(ctx context.Context, path string, waiting func()) (*Lock, error) {
	if waiting != nil {
		ctx = WithWaitNotice(ctx, func(string) { waiting() })
	}
	return LockFile(ctx, path, "the lock "+path)
}

// LockWorkspace is LockBranch with the waiting of Acquire.
//
// Deprecated: use [Store.LockBranch] and [WithWaitNotice].
func (s Store) LockWorkspace(ctx context.Context, branch string, waiting func()) (*Lock, error) {
	return Acquire(ctx, s.workspaceLockPath(branch), waiting)
}

// LockPlainWorktrees takes one lock for all plain worktrees.
//
// Deprecated: use [Store.LockPlainWorktree].
func (s Store) LockPlainWorktrees(ctx context.Context) (*Lock, error) {
	return Acquire(ctx, s.lockPath("plain-worktrees"), nil)
}
