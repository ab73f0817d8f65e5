// Package rescue finds what removing a worktree would lose, saves a copy of it outside the repository, and restores it.
package rescue

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"fr/cmd/internal/worktree"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"

	"golang.org/x/sys/unix"
)

// Work is what one repository holds that exists nowhere else.
type Work struct {
	// Changes is the uncommitted differences, staged ones too. Paths are relative to the worktree.
	Changes   []gitops.Change
	Operation gitops.Operation
	// Commits lists the tips that no branch or tag reaches. In a nested repository, it lists the tips that no remote has.
	Commits []gitops.Tip
	// Incidental is like Commits, for the tips that only a reflog or a nested repository's tag refers to. They are
	// saved, but are not a reason to refuse a removal.
	Incidental []gitops.Tip

	// SaveOnly marks a repository in a rebuildable folder, or in one that the outer repository tracks. Its Changes are saved, but like
	// ignored files they are not a reason to refuse a removal.
	SaveOnly bool

	// checkout has no GitDir if the repository's history is stored outside the worktree, and so survives its removal.
	checkout gitops.Checkout
}

// Unsaved reports whether the work is a reason to refuse a removal.
func (w Work) Unsaved() bool {
	return w.Dirty() || len(w.Commits) > 0 || w.Operation != gitops.NoOperation
}

// Dirty reports whether there are uncommitted changes that are a reason to refuse a removal.
func (w Work) Dirty() bool { return len(w.Changes) > 0 && !w.SaveOnly }

// ReplacedGit is the Path of a repository that has taken the place of the worktree's .git file. It is restored to a folder of that name.
const ReplacedGit = "replaced-git"

// Nested is the work in a submodule or another repository inside the worktree.
type Nested struct {
	// Path is its folder, or the name of a submodule that has none.
	Path string
	Work
}

// Reason is why something is not saved.
type Reason string

// A package manager or build tool can recreate what is Rebuildable. What is TooLarge is not copied, but Save keeps it for a while
// if it can. Anything else that is left out is lost.
const (
	Rebuildable Reason = "rebuildable"
	TooLarge    Reason = "too-large"
	Unreadable  Reason = "unreadable"
)

// Omission is a file or folder that a rescue leaves out, wholly or in part. The path of a folder ends in a slash.
type Omission struct {
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
	// Bytes is the size of what is left out, if the reason is TooLarge.
	Bytes int64 `json:"bytes,omitempty"`
}

func (o Omission) String() string {
	if o.Reason == TooLarge {
		return fmt.Sprintf("%s (%.1f MiB past the limit of %d MiB for ignored files)", o.Path, float64(o.Bytes)/(1<<20), IgnoredLimit>>20)
	}
	return fmt.Sprintf("%s (%s)", o.Path, o.Reason)
}

// Loss is everything that would be lost by deleting a worktree and its git folder.
type Loss struct {
	// Work is the work in the worktree itself, without its nested repositories.
	Work
	// Nested has only the repositories with something to save, outer ones first.
	Nested []Nested
	// ForeignWorktrees lists the checkouts inside the worktree whose repository is elsewhere, such as those of `git worktree add`.
	ForeignWorktrees []string
	// Obstacles are the checkouts that are not fr's to delete or to break. Worktree.Obstacles has those that need no assessment.
	Obstacles []worktree.Obstacle
	// Ignored is the ignored files to save.
	Ignored []string
	LeftOut []Omission
	// Edited is when an uncommitted file last changed, and IgnoredEdited is the same for an ignored file outside the rebuildable folders.
	Edited, IgnoredEdited time.Time

	dir string
	// files is the uncommitted files to save, at any depth. large is the ignored files past IgnoredLimit.
	files, large []string
}

// Dirty reports whether there are uncommitted changes, at any depth, that are a reason to refuse a removal.
func (l Loss) Dirty() bool {
	return l.Work.Dirty() || slices.ContainsFunc(l.Nested, func(n Nested) bool { return n.Dirty() })
}

// Same reports whether a later assessment found nothing new.
func (l Loss) Same(later Loss) bool {
	return l.Edited.Equal(later.Edited) && l.IgnoredEdited.Equal(later.IgnoredEdited) && slices.Equal(l.files, later.files) &&
		slices.Equal(l.Ignored, later.Ignored) && slices.Equal(l.Commits, later.Commits) &&
		slices.EqualFunc(l.Nested, later.Nested, func(a, b Nested) bool { return slices.Equal(a.Commits, b.Commits) })
}

// Omitted returns what a rescue would leave out for one reason.
func (l Loss) Omitted(reason Reason) []Omission {
	return slices.DeleteFunc(slices.Clone(l.LeftOut), func(o Omission) bool { return o.Reason != reason })
}

// CanKeepLarge reports whether a rescue in that home can keep the files that are too large to copy.
func (l Loss) CanKeepLarge(home state.Home) bool {
	var here, there unix.Stat_t
	return len(l.large) == 0 || (unix.Stat(l.dir, &here) == nil && os.MkdirAll(rescuesFolder(home), 0o700) == nil &&
		unix.Stat(rescuesFolder(home), &there) == nil && here.Dev == there.Dev)
}

// Unlock gives the owner the permission to read what is Unreadable, and reports whether that changed anything.
func (l Loss) Unlock() (changed bool) {
	root, err := os.OpenRoot(l.dir)
	if err != nil {
		return false
	}
	defer root.Close()
	for _, omission := range l.Omitted(Unreadable) {
		name, needed := path.Clean(omission.Path), fs.FileMode(0o400)
		if _, err := root.Lstat(name); err != nil { // its folder can be listed, but not entered
			name = path.Dir(name)
		}
		info, err := root.Lstat(name)
		if err == nil && info.IsDir() {
			needed = 0o700
		}
		if err == nil && info.Mode()&needed != needed && root.Chmod(name, info.Mode().Perm()|needed) == nil {
			changed = true
		}
	}
	return changed
}

// Unsaved reports whether there is work, at any depth, that is a reason to refuse a removal.
func (l Loss) Unsaved() bool {
	return l.Work.Unsaved() || slices.ContainsFunc(l.Nested, func(n Nested) bool { return n.Unsaved() })
}

// Empty reports whether there is nothing to save.
func (l Loss) Empty() bool {
	return len(l.Changes)+len(l.Commits)+len(l.Incidental)+len(l.Nested)+len(l.Ignored)+len(l.files)+len(l.large) == 0
}

// Without returns the loss that remains when a snapshot already holds the worktree's HEAD and the files in held.
func (l Loss) Without(held snapshot.Files) Loss {
	isHeld := func(name string) bool { return held[name].Exists() }
	l.files = slices.DeleteFunc(slices.Clone(l.files), isHeld)
	l.Ignored = slices.DeleteFunc(slices.Clone(l.Ignored), isHeld)
	l.large = slices.DeleteFunc(slices.Clone(l.large), isHeld)
	l.Commits = slices.DeleteFunc(slices.Clone(l.Commits), func(tip gitops.Tip) bool { return tip.Name == "HEAD" })
	l.Changes = nil
	return l
}

// Irreplaceable returns what a rescue would leave out although it can't be rebuilt.
func (l Loss) Irreplaceable() []Omission {
	return slices.DeleteFunc(slices.Clone(l.LeftOut), func(o Omission) bool { return o.Reason == Rebuildable })
}
