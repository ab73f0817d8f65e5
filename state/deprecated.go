package state

import (
	"io/fs"
	"time"

	"fr/state/safefs"
)

// This file keeps released names working. Nothing in fr uses them.

// Deprecated: use [safefs.RealPath].
func RealPath(path string) string { return safefs.RealPath(path) }

// Deprecated: use [safefs.Within].
func Within(root, path string) (string, bool) { return safefs.Within(root, path) }

// Deprecated: use [safefs.Destination].
func Resolve(dir, path string) string { return safefs.Destination(dir, path) }

// Deprecated: use [safefs.Follow].
func Follow(dir, path string) (resolved string, ends bool) { return safefs.Follow(dir, path) }

// Deprecated: use [safefs.ExpandHome].
func ExpandHome(path string) string { return safefs.ExpandHome(path) }

// Deprecated: use [safefs.Exists].
func Exists(path string) (bool, error) { return safefs.Exists(path) }

// Deprecated: use [safefs.RemoveFile].
func RemoveFile(path string) error { return safefs.RemoveFile(path) }

// Deprecated: use [safefs.RemoveTree].
func RemoveTree(dir string) error { return safefs.RemoveTree(dir) }

// Deprecated: use [safefs.WriteFile].
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	return safefs.WriteFile(path, data, mode)
}

// Deprecated: use [safefs.ClearUnfinished].
func ClearUnfinished(dir string) { safefs.ClearUnfinished(dir) }

// Deprecated: use [safefs.Touch].
func Touch(path string) error { return safefs.Touch(path) }

// Deprecated: use [safefs.ModTime].
func Touched(path string) time.Time { return safefs.ModTime(path) }

// Deprecated: use [Mode].
type (
	Target     = Mode
	MarkerMode = Mode
)

// Deprecated: use [ModeDevcontainer], [ModeHost] and [ModeExternal].
const (
	TargetDevcontainer = ModeDevcontainer
	TargetWorktree     = ModeHost
	TargetExternal     = ModeExternal
	MarkerWorktree     = ModeHost
	MarkerExternal     = ModeExternal
)
