// Package gitdir gives a container a git folder of its own, at the path of the real one, and carries work between the two.
//
// The container reads the repository's objects and can write no part of the real git folder. A sync compares each ref, each part of the
// worktree's state and the index with what the two sides last agreed on, and copies it from the side that changed it. Nothing in the
// private folder is trusted, and no sync runs git in it. docs/architecture.md describes the steps.
package gitdir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// Folder is the private git folder of one worktree's container.
type Folder struct {
	Worktree worktree.Worktree
	// Branch is the workspace's branch, or "" for a detached worktree.
	Branch string
	Log    *ui.Reporter
	// Reclaim makes the operator the owner of the folder's files. It is called if a permission stops a sync, and may be nil.
	Reclaim func(context.Context) error
	// Remote is nil for a container on this machine. Otherwise call its Pull before a sync.
	Remote Remote
}

// The files that this package keeps in the runtime folder. The container can reach only the first.
const (
	folderName    = "git"
	ledgerName    = "git-ledger.json"
	refsName      = "git-refs"
	listingName   = "git-index"
	journalName   = "git-journal"
	stampsName    = "git-stamps"
	noticesName   = "git-notices"
	lockName      = "git-lock"
	quarantineDir = "git-quarantine"
	remountName   = "git-remount"
)

// DirIn returns the host folder that is mounted at the path of the real git folder.
func DirIn(runtime state.Runtime) string { return runtime.File(folderName) }

// Dir returns the host folder that is mounted at the path of the real git folder.
func (f Folder) Dir() string { return DirIn(f.Worktree.Runtime()) }

func (f Folder) file(name string) string { return f.Worktree.Runtime().File(name) }

// realPath returns the path of a file in the real git folder.
func (f Folder) realPath(name string) string { return filepath.Join(f.Worktree.Repo.CommonDir, name) }

// isActive reports whether the folder has been prepared, and still has a repository to sync with.
func (f Folder) isActive() bool {
	return exists(f.file(ledgerName)) && exists(f.Worktree.Repo.CommonDir)
}

// Access says how a container uses its git folder.
type Access struct {
	// Root is the path of the worktree in the container.
	Root string `json:"root"`
	// CryptKey gives the container the repository's git-crypt keys.
	CryptKey bool `json:"crypt_key"`
}

// Prepare makes the folder ready for a new container, and keeps what an earlier one left in it. No container may be running on it.
func (f Folder) Prepare(ctx context.Context, access Access) error {
	err := f.withRun(ctx, func(r *run) error {
		if r.ledger.Access.CryptKey && !access.CryptKey {
			if err := errors.Join(r.inside.Remove(cryptKeys), r.inside.Remove(r.own(cryptKeys))); err != nil {
				return err
			}
		}
		r.ledger.Access, r.ledger.Copies.Stamp = access, ""
		if !exists(f.file(ledgerName)) {
			return r.fill(ctx)
		}
		// The repository may have moved, and the worktree's path in the container may have changed.
		_ = r.writeLinks() // the next sync repairs a folder that is too damaged for this
		return errors.Join(r.save(), safefs.RemoveFile(f.file(stampsName)))
	})
	if err != nil {
		return fmt.Errorf("prepare the container's git folder: %w", err)
	}
	f.SyncOrWarn(ctx)
	return errors.Join(os.RemoveAll(f.file(sharingName)), f.Remounted())
}

// NeedsRemount reports whether the folder was deleted on the host, so that a running container does not see the one that replaced it.
func (f Folder) NeedsRemount() bool { return exists(f.file(remountName)) }

// Remounted notes that the container is about to start, and so will mount the folder as it is now.
func (f Folder) Remounted() error {
	if _, err := runner.Find("git-lfs"); err == nil && f.isActive() {
		_ = os.MkdirAll(f.realPath(lfsObjects), 0o777) // it is a mount's source; Docker reports it if it is still missing
	}
	return safefs.RemoveFile(f.file(remountName))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
