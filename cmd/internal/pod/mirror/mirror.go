// Package mirror keeps a worktree and its git state the same on the host and in a pod. docs/architecture.md describes the steps.
package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/container/gitdir"
	"fr/cmd/internal/pod/files"
	"fr/cmd/internal/pod/link"
	"fr/state"
	"fr/state/safefs"
)

// Mirror is one workspace, on one connection.
type Mirror struct {
	Link *link.Link
	// Git is the private git folder, without its Remote.
	Git gitdir.Folder
	// Root is the path of the worktree in the pod.
	Root string
	// Mounted names the folders in it that are volumes. Bare, unless it is "", is where it shows without them.
	Mounted []string
	Bare    string
	// Base is the base checkout, or "".
	Base string
	// User runs the commands, or is "" for the container's own.
	User string
}

// These are in the runtime folder.
const (
	lockName      = "pod-lock"
	ledgerName    = "pod-ledger"
	gitKnownName  = "pod-git"
	scanName      = "pod-scan"
	gitScanName   = "pod-git-scan"
	seenName      = "pod-count"
	excludesInGit = "/info/exclude"
)

func (m Mirror) file(name string) string { return m.Git.Worktree.Runtime().File(name) }

// Forget drops what the two sides agreed on about the files. Call it when either has been made anew, or all that it lacks would count as
// deleted. It waits for a sync that is under way, which would store that again.
func (m Mirror) Forget(ctx context.Context) error { return m.locked(ctx, m.forget) }

func (m Mirror) forget() error { return safefs.RemoveFile(m.file(ledgerName)) }

// StartOver is Forget for a volume that takes the place of another. Its git folder, if it has one, is set aside too.
func (m Mirror) StartOver(ctx context.Context) error {
	return m.locked(ctx, func() error { return m.startOver(ctx) })
}

// startOver changes the count last, so that after a kill the volume is still found to be older.
func (m Mirror) startOver(ctx context.Context) error {
	if err := errors.Join(m.Git.Discredit(ctx, "it is older than the host's"), m.forget()); err != nil {
		return err
	}
	return m.inPod(files.Tree{}).CatchUp(ctx)
}

func (m Mirror) inPod(tree files.Tree) link.Tree {
	return link.Tree{Link: m.Link, Tree: tree, Seen: files.Counter(m.file(seenName))}
}

// ErrNoWorktree means that the host's folder is missing, or is not the worktree.
var ErrNoWorktree = errors.New("the worktree is gone from the host, or its .git file is")

// locked runs one fr's step at a time. If the volume has gone back, its old files and refs would count as changes. So the step is then
// repeated as with a volume that fr has never seen.
func (m Mirror) locked(ctx context.Context, step func() error) error {
	lock, err := state.LockFile(ctx, m.file(lockName), "another fr command to sync with the pod")
	if err != nil {
		return err
	}
	defer lock.Release()
	if err := step(); !errors.Is(err, link.ErrWentBack) {
		return err
	}
	m.Git.Notify("%v\nthe host's files and branches stay as they are", link.ErrWentBack)
	if err := m.startOver(ctx); err != nil {
		return err
	}
	return step()
}

// ErrNotCopied means that the host's copy of the git folder is out of date.
var ErrNotCopied = errors.New("the pod's git folder could not be copied")

// Reach is how much a sync does.
type Reach int

const (
	// BetweenCommands carries the files that git does not ignore, and git's state.
	BetweenCommands Reach = iota
	// DuringCommand does too, but takes nothing in git for deleted or damaged.
	DuringCommand
	// Everything also brings home the ignored files that no tool can make again.
	Everything
)

// Sync carries the changes both ways. If git's state can't be carried, the files still are, and that failure is returned apart.
func (m Mirror) Sync(ctx context.Context, reach Reach) (ofFiles, ofGit error) {
	ofFiles = m.locked(ctx, func() error {
		s := m.newFileSync(reach)
		var scanning conc.WaitGroup
		var scanErr error
		scanning.Go(func() { scanErr = s.scan(ctx) })
		ofGit = m.withGit(ctx, func(folder gitdir.Folder) error {
			if reach == DuringCommand {
				folder.SyncDuringCommand(ctx)
				return nil
			}
			return folder.Sync(ctx)
		})
		wanted, err := m.listWanted(ctx, s.wanted, reach)
		scanning.Wait()
		if err := cmp.Or(scanErr, err); err != nil {
			return err
		}
		defer m.refreshIndexes(ctx)
		return s.finish(ctx, wanted)
	})
	return ofFiles, ofGit
}

// WithGit calls use with the private git folder as it is now.
func (m Mirror) WithGit(ctx context.Context, use func(gitdir.Folder) error) error {
	return m.locked(ctx, func() error { return m.withGit(ctx, use) })
}

func (m Mirror) withGit(ctx context.Context, use func(gitdir.Folder) error) error {
	folder := m.Git
	remote := &gitFolder{
		pod:  m.inPod(files.Tree{Dir: folder.Worktree.Repo.CommonDir, Memory: link.OwnFolder + "/git-scan"}),
		copy: files.Tree{Dir: folder.Dir(), Memory: m.file(gitScanName)}, knownFile: m.file(gitKnownName), objects: folder.ObjectsInside(),
	}
	folder.Remote = remote
	if err := cmp.Or(os.MkdirAll(folder.Dir(), 0o777), remote.Pull(ctx)); err != nil {
		return folder.NotCarried(fmt.Errorf("%w: %w", ErrNotCopied, err))
	}
	return use(folder)
}

// Watch syncs every few seconds, until stop is called. In a very large worktree it takes at most a tenth of the time.
func (m Mirror) Watch(ctx context.Context) (stop func()) {
	const shortestPause = 2 * time.Second
	ctx, stopped := context.WithoutCancel(ctx), make(chan struct{})
	var watcher conc.WaitGroup
	watcher.Go(func() {
		for pause, quickest := shortestPause, time.Hour; ; pause = max(shortestPause, 10*quickest) {
			select {
			case <-stopped:
				return
			case <-time.After(pause):
			}
			began := time.Now()
			if err := errors.Join(m.Sync(ctx, DuringCommand)); link.IsLost(err) { // the sync after the command reports any other
				return
			}
			quickest = min(quickest, time.Since(began))
		}
	})
	return func() {
		close(stopped)
		watcher.Wait()
	}
}
