// Package rescue finds what removing a worktree would lose, keeps a copy of it
// outside the repository, and brings it back.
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
	// Commits are the tips that no branch or tag holds; in a nested repository,
	// those that no remote has.
	Commits []gitops.Tip
	// Incidental are like Commits, but known only to a reflog or a nested
	// repository's tag. They are saved, and are no reason to refuse.
	Incidental []gitops.Tip

	// checkout has no GitDir when the history is not the worktree's to lose.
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

// Only what is Rebuildable can be had again.
const (
	Rebuildable Reason = "rebuildable"
	TooLarge    Reason = "too-large"
	Unreadable  Reason = "unreadable"
)

// Omission is a file, or a folder ending in a slash, that is not saved, or not all of it.
type Omission struct {
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
	// Bytes is how much is left out for being TooLarge.
	Bytes int64 `json:"bytes,omitempty"`
}

func (o Omission) String() string {
	if o.Reason == TooLarge {
		return fmt.Sprintf("%s (%.1f MiB past the limit of %d MiB for ignored files)", o.Path, float64(o.Bytes)/(1<<20), IgnoredLimit>>20)
	}
	return fmt.Sprintf("%s (%s)", o.Path, o.Reason)
}

// Loss is what would go with a worktree and its git folder.
type Loss struct {
	// Work is the worktree's own.
	Work
	// Nested has only the repositories with something to save, outer ones first.
	Nested []Nested
	// Guests are the checkouts inside whose repository lies elsewhere, as `git worktree add` makes.
	Guests []string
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

// Beyond returns what is still lost when a snapshot holds the worktree's HEAD and those files.
func (l Loss) Beyond(held snapshot.Files) Loss {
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
