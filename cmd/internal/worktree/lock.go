package worktree

import "strings"

// LockReason is the reason of a `git worktree lock`. fr's locks keep `git worktree prune` from unregistering a worktree, and their
// reasons tell them from a lock of the user's.
type LockReason string

const (
	// WorkspaceLock is on each workspace.
	WorkspaceLock LockReason = "fr workspace: remove it with `fr isolation down`"
	// UnfinishedLock is on a plain worktree until it has all its files. It is the word that `git worktree add` uses meanwhile.
	UnfinishedLock LockReason = "initializing"

	recoveryLockPrefix = "fr recovery "
)

// RecoveryLock is on the worktree of the recovery with that id.
func RecoveryLock(id string) LockReason { return LockReason(recoveryLockPrefix + id) }

func (r LockReason) isFrs() bool {
	return r == WorkspaceLock || r == UnfinishedLock || strings.HasPrefix(string(r), recoveryLockPrefix)
}
