package gitdir

import (
	"maps"
	"slices"

	"fr/gitops"
	"fr/state"
)

// HasLeft reports whether the container's HEAD is off the workspace's branch. It reads one file, and needs no sync.
func (f Folder) HasLeft(checkout gitops.Checkout) bool {
	own := f.ownFolder(checkout.GitDir)
	return own != "" && f.isActive() && !gitops.Checkout{GitDir: own}.IsOn(f.Branch)
}

// Replaced reports whether, as of the last sync, the container had deleted one branch and made the other, as `git branch -m` does.
func (f Folder) Replaced(old, name string) bool {
	saved, err := state.ReadDocument[ledger](f.file(ledgerName))
	value, differs := saved.Inside[gitops.LocalRef(old)]
	return err == nil && differs && value == "" && saved.Made[gitops.LocalRef(name)]
}

// MadeRefs lists the branches and tags that the container has created on the host, as of the last sync.
func (f Folder) MadeRefs() []string {
	saved, _ := state.ReadDocument[ledger](f.file(ledgerName)) // there is none before the first container
	return slices.Collect(maps.Keys(saved.Made))
}

// isRenamed reports whether a change is the old name of the workspace's branch, after a rename in the container.
func isRenamed(c *refChange, changes []*refChange) bool {
	return c.owner == workspaceBranch && c.inside == "" &&
		slices.ContainsFunc(changes, func(other *refChange) bool { return other.owner == made && other.headInside })
}
