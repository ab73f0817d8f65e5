// Package location finds out what kind of checkout contains a path. It runs before each of an agent's steps and must be
// fast, so it starts no process and does not list workspaces.
package location

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/recovery"
	"fr/cmd/internal/worktree/superpowers"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// PlainDir is the folder, relative to the base checkout, for plain worktrees: those that fr makes for a harness without
// making them workspaces.
var PlainDir = harness.Default.WorktreesDir

// InPlainDir reports whether a path is below a PlainDir.
func InPlainDir(path string) bool { return strings.Contains(path, "/"+PlainDir+"/") }

// Kind is the kind of checkout that contains a path.
type Kind int

// The kinds.
const (
	OutsideGit Kind = iota
	// BaseCheckout is a checkout that is not a linked worktree.
	BaseCheckout
	// Workspace is a workspace's worktree with a valid marker.
	Workspace
	// Unmarked is a workspace's worktree whose marker is missing or invalid.
	Unmarked
	// Recovery is the worktree of a recovery.
	Recovery
	// Plain is a worktree in PlainDir, or one that a harness keeps in its own folder.
	Plain
	// Foreign is any other linked worktree.
	Foreign
)

// Location describes the checkouts that contain a path.
type Location struct {
	Kind Kind
	// Repos lists the checkouts that contain the path, from the innermost, such as a submodule, outwards. The last is the
	// one that Kind describes.
	Repos []*gitops.Repo
	// Branch is the branch that a workspace was made for. It may be "" in external mode.
	Branch string
}

// Of returns the location of a path. The path must have its links resolved, and need not exist.
func Of(home state.Home, path string) Location {
	var loc Location
	locator, inWorkspace := home.Enclosing(path)
	for dir := path; ; dir = filepath.Dir(dir) {
		repo, isTop := gitops.RootedAt(dir)
		recorded := inWorkspace && dir == locator.Worktree
		if recorded { // a container can rewrite the worktree's .git file, so use the git folders that fr recorded
			repo = &gitops.Repo{CommonDir: locator.GitCommonDir, Here: gitops.Checkout{Dir: dir, GitDir: locator.GitDir}}
		}
		if isTop || recorded {
			loc.Kind, loc.Repos = BaseCheckout, append(loc.Repos, repo)
			marker, err := state.ReadMarker(dir)
			switch {
			case err == nil && marker.ValidIn(state.Place{
				Toplevel: dir, Linked: repo.InLinkedWorktree(), InContainer: state.InContainer(),
			}):
				return Location{Kind: Workspace, Repos: loc.Repos, Branch: marker.Branch}
			case recorded:
				return Location{Kind: Unmarked, Repos: loc.Repos, Branch: locator.Branch}
			case repo.InLinkedWorktree() && !inWorkspace:
				return Location{Kind: linkedKind(home, dir), Repos: loc.Repos}
			}
		}
		if dir == filepath.Dir(dir) {
			return loc
		}
	}
}

// linkedKind returns the kind of a linked worktree that is not a workspace.
func linkedKind(home state.Home, dir string) Kind {
	if _, found := recovery.Enclosing(home, dir); found {
		return Recovery
	}
	isHarnesses := func(h harness.Harness) bool {
		if h.UserWorktreesDir == "" {
			return false
		}
		_, inside := safefs.Within(safefs.RealPath(filepath.Join(h.Dir(""), h.UserWorktreesDir)), dir)
		return inside
	}
	if InPlainDir(dir) || slices.ContainsFunc(harness.All, isHarnesses) {
		return Plain
	}
	return Foreign
}

// Outermost returns the checkout that Kind describes. It must not be called when Kind is OutsideGit.
func (loc Location) Outermost() *gitops.Repo { return loc.Repos[len(loc.Repos)-1] }

// IsWorkspace reports whether the path is in a workspace, with or without a valid marker.
func (loc Location) IsWorkspace() bool { return loc.Kind == Workspace || loc.Kind == Unmarked }

// RepoOptedIn reports whether a repository has opted in to fr's guards, either in the checkout from which it was opened or
// in its base checkout.
func RepoOptedIn(repo *gitops.Repo) bool {
	hasBase := repo.InLinkedWorktree() && filepath.Base(repo.CommonDir) == ".git"
	return OptedIn(repo.Here.Dir) || (hasBase && OptedIn(filepath.Dir(repo.CommonDir)))
}

// OptedIn reports whether a checkout opts in to fr's guards, which it does by having a profiles file, a folder of plans or
// a named profile. Archived plans count, or `fr archive` would turn the guards off when it moves the last plan.
func OptedIn(dir string) bool {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	if has(profile.SettingsFile) || has(profile.OtherSettingsFile) ||
		has(superpowers.Folder+"plans") || has(superpowers.ArchiveFolder+"plans") {
		return true
	}
	entries, _ := os.ReadDir(filepath.Join(dir, profile.Dir)) // most repositories have none
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return !profile.Reserved(entry.Name()) && has(profile.File(entry.Name()))
	})
}
