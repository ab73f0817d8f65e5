package review

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// limits bound the bytes of uncommitted files that are read: those of one file, and those of one workspace.
type limits struct{ file, total int64 }

var (
	listingLimits = limits{file: 8 << 20, total: 64 << 20}
	readingLimits = limits{file: 64 << 20, total: 1 << 30}
	noLimits      = limits{file: math.MaxInt64, total: math.MaxInt64}
)

// work is the present state of a workspace's files.
type work struct {
	checkout gitops.Checkout
	// head is the commit that the uncommitted changes are on.
	head gitops.OID
	// offBranch means that head is not the tip of the workspace's branch.
	offBranch bool
	// written has the files, links and submodules that differ from head, and deleted the paths that are gone.
	written map[string]fs.FileInfo
	deleted []string
	// stamp is another text after any change to the above.
	stamp string
}

// readWork looks at the files that `git status` listed, without opening them. tip is the commit of the workspace's branch. During a rebase
// the files are only half of the change, so the work is then that commit.
func readWork(ctx context.Context, w workspace.Workspace, files workspace.Files, tip gitops.OID) (found work, err error) {
	found = work{checkout: files.Checkout, head: tip, written: map[string]fs.FileInfo{}}
	changes := files.Changes
	if files.Checkout.GitDir == "" || files.Operation == gitops.Rebase {
		changes = nil
	} else if !files.Checkout.IsOn(w.Record.Branch) {
		if found.head, err = files.Checkout.Head(ctx); err != nil {
			return found, err
		}
		found.offBranch = found.head != tip
	}
	if found.head == "" {
		return found, refusal.New(refusal.NoBranch, "the branch %s is gone, or has no commit", w.Record.Branch).
			Then("see `git status` in %s", w.Record.Worktree)
	}
	now, stamps := time.Now(), []string{string(found.head)}
	for _, change := range changes {
		if strings.HasSuffix(change.Path, "/") { // a repository of its own
			continue
		}
		info, err := os.Lstat(filepath.Join(files.Checkout.Dir, change.Path))
		switch {
		case change.Kind == gitops.Deleted, safefs.IsAbsent(err), err == nil && info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
			found.deleted, stamps = append(found.deleted, change.Path), append(stamps, change.Path, "deleted")
		case err != nil:
			return found, err
		case info.IsDir(): // a submodule, whose commit can change while its folder does not
			found.written[change.Path], stamps = info, append(stamps, change.Path, rand.Text())
		default:
			found.written[change.Path], stamps = info, append(stamps, change.Path, snapshot.Stamp(info, now))
		}
	}
	if !found.isCommitted() {
		stamps = append(stamps, stampOf(filepath.Join(files.Checkout.GitDir, "index")))
	}
	found.stamp = digest(stamps...)
	return found, nil
}

// stampOf returns "" for a file that is absent.
func stampOf(path string) string {
	now := time.Now()
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return snapshot.Stamp(info, now)
}

func digest(parts ...string) string { return state.Digest(strings.Join(parts, "\x00")) }

func (w work) isCommitted() bool { return len(w.written)+len(w.deleted) == 0 }

// tooLarge returns the files that are past the limits. The smallest are the last to be left out.
func (w work) tooLarge(limit limits) (names []string) {
	var total int64
	for _, name := range slices.SortedFunc(maps.Keys(w.written), func(a, b string) int {
		return cmp.Or(cmp.Compare(w.written[a].Size(), w.written[b].Size()), strings.Compare(a, b))
	}) {
		info := w.written[name]
		total += info.Size()
		if info.Mode().IsRegular() && (info.Size() > limit.file || total > limit.total) {
			names = append(names, name)
		}
	}
	return names
}

// snapshot makes a tree of the work. A file that is past the limits counts as a binary one that is known by its size and its start.
func (w work) snapshot(ctx context.Context, trial *gitops.Trial, limit limits) (gitops.OID, error) {
	if w.isCommitted() {
		trees, err := trial.Trees(ctx, w.head)
		return trees[w.head], err
	}
	uncommitted := gitops.Uncommitted{Deleted: w.deleted, StandIns: map[string][]byte{}}
	for _, name := range w.tooLarge(limit) {
		start, err := readStart(w.checkout.Dir, name)
		if err != nil {
			return "", err
		}
		uncommitted.StandIns[name] = fmt.Appendf(nil, "\x00%d %s", w.written[name].Size(), state.Digest(start))
	}
	for _, name := range slices.Sorted(maps.Keys(w.written)) {
		if uncommitted.StandIns[name] == nil {
			uncommitted.Written = append(uncommitted.Written, name)
		}
	}
	return trial.Snapshot(ctx, w.checkout, uncommitted)
}

// readStart returns the first bytes of a file. It follows no link out of dir, and does not wait on a pipe.
func readStart(dir, name string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	start, err := io.ReadAll(io.NewSectionReader(file, 0, 16<<10))
	return string(start), err
}
