// Package location tells what kind of checkout a path lies in. It runs before each
// of an agent's steps, so it starts no process and lists no workspaces.
package location

import (
	"os"
	"path/filepath"
	"slices"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/recovery"
	"fr/gitops"
	"fr/state"
)

// PlainDir holds, within a base clone, the worktrees that are no workspaces.
const PlainDir = ".claude/worktrees"

// Kind is what sort of checkout holds a path.
type Kind int

// The kinds.
const (
	OutsideGit Kind = iota
	// BaseCheckout is a repository's main checkout.
	BaseCheckout
	// Workspace has a valid marker.
	Workspace
	// Unmarked is a workspace that has lost its marker.
	Unmarked
	Recovery
	// Plain is a worktree in PlainDir.
	Plain
	// Foreign is any other linked worktree.
	Foreign
)

// Location is the surroundings of a path.
type Location struct {
	Kind Kind
	// Repos has each checkout around the path, from the innermost, such as a
	// submodule, to the one that Kind describes.
	Repos []*gitops.Repo
	// Branch is the one that a workspace is for. An external one may have none.
	Branch string
}

// Of finds the site of a real path, which need not exist.
func Of(home state.Home, path string) Location {
	var s Location
	locator, inWorkspace := home.Enclosing(path)
	for dir := path; ; dir = filepath.Dir(dir) {
		repo, isTop := gitops.RootedAt(dir)
		known := inWorkspace && dir == locator.Worktree
		if known { // its .git is a container's to rewrite
			repo, isTop = &gitops.Repo{CommonDir: locator.GitCommonDir, Here: gitops.Checkout{Dir: dir, GitDir: locator.GitDir}}, true
		}
		if isTop {
			s.Kind, s.Repos = BaseCheckout, append(s.Repos, repo)
			marker, err := state.ReadMarker(dir)
			switch {
			case err == nil && marker.ValidIn(state.Place{Toplevel: dir, Linked: repo.InLinkedWorktree(), InContainer: state.InContainer()}):
				return Location{Kind: Workspace, Repos: s.Repos, Branch: marker.Branch}
			case known:
				return Location{Kind: Unmarked, Repos: s.Repos, Branch: locator.Branch}
			case repo.InLinkedWorktree() && !inWorkspace:
				return Location{Kind: linkedKind(home, dir), Repos: s.Repos}
			}
		}
		if dir == filepath.Dir(dir) {
			return s
		}
	}
}

func linkedKind(home state.Home, dir string) Kind {
	if _, found := recovery.Enclosing(home, dir); found {
		return Recovery
	}
	for parent := filepath.Dir(dir); parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
		if parent == filepath.Join(filepath.Dir(filepath.Dir(parent)), PlainDir) {
			return Plain
		}
	}
	return Foreign
}

// Outermost is the checkout that Kind describes. There is none outside git.
func (s Location) Outermost() *gitops.Repo { return s.Repos[len(s.Repos)-1] }

// IsWorkspace reports whether it is one, marked or not.
func (s Location) IsWorkspace() bool { return s.Kind == Workspace || s.Kind == Unmarked }

// RepoOptedIn reports whether a repository has opted in to fr's guards, in the
// checkout from which it was found or in its main one.
func RepoOptedIn(repo *gitops.Repo) bool {
	hasMain := repo.InLinkedWorktree() && filepath.Base(repo.CommonDir) == ".git"
	return OptedIn(repo.Here.Dir) || (hasMain && OptedIn(filepath.Dir(repo.CommonDir)))
}

// OptedIn reports whether a checkout has a profiles file, a folder of plans or a named profile.
func OptedIn(dir string) bool {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	if has(profile.SettingsFile) || has(profile.OtherSettingsFile) || has("docs/superpowers/plans") {
		return true
	}
	entries, _ := os.ReadDir(filepath.Join(dir, profile.Dir)) // most repositories have none
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return !profile.Reserved(entry.Name()) && has(profile.File(entry.Name()))
	})
}
