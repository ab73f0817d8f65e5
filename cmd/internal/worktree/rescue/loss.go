// Package rescue finds what removing a worktree would lose, saves a copy of it outside the repository, and restores it.
package rescue

import (
	"fmt"
	"slices"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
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

	// checkout has no GitDir if the repository's history is stored outside the worktree, and so survives its removal.
	checkout gitops.Checkout
}

// Unsaved reports whether the work is a reason to refuse a removal.
func (w Work) Unsaved() bool {
	return len(w.Changes)+len(w.Commits) > 0 || w.Operation != gitops.NoOperation
}

// Nested is the work in a submodule or another repository inside the worktree.
type Nested struct {
	// Path is its folder, or the name of a submodule that has none.
	Path string
	Work
}

// Reason is why something is not saved.
type Reason string

// A package manager or build tool can recreate what is Rebuildable. Anything else that is left out is lost.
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
	// Submodules are those that are checked out, whether or not they have work to save.
	Submodules []string
	// Ignored is the ignored files to save.
	Ignored []string
	LeftOut []Omission

	dir string
	// files is the uncommitted files to save, at any depth.
	files []string
}

// Unsaved reports whether there is work, at any depth, that is a reason to refuse a removal.
func (l Loss) Unsaved() bool {
	return l.Work.Unsaved() || slices.ContainsFunc(l.Nested, func(n Nested) bool { return n.Unsaved() })
}

// Empty reports whether there is nothing to save.
func (l Loss) Empty() bool {
	return len(l.Changes)+len(l.Commits)+len(l.Incidental)+len(l.Nested)+len(l.Ignored)+len(l.files) == 0
}

// Without returns the loss that remains when a snapshot already holds the worktree's HEAD and the files in held.
func (l Loss) Without(held snapshot.Files) Loss {
	isHeld := func(name string) bool { return held[name].Exists() }
	l.files = slices.DeleteFunc(slices.Clone(l.files), isHeld)
	l.Ignored = slices.DeleteFunc(slices.Clone(l.Ignored), isHeld)
	l.Commits = slices.DeleteFunc(slices.Clone(l.Commits), func(tip gitops.Tip) bool { return tip.Name == "HEAD" })
	l.Changes = nil
	return l
}

// Irreplaceable returns what a rescue would leave out although it can't be rebuilt.
func (l Loss) Irreplaceable() []Omission {
	return slices.DeleteFunc(slices.Clone(l.LeftOut), func(o Omission) bool { return o.Reason == Rebuildable })
}
