package container

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/profile"
	"fr/devc"
	"fr/state/safefs"
)

// pinBind saves the real path of a mount source inside a folder that the container can write, and refuses a source that
// is a link out of that folder. resume checks the path again, because Docker follows links at every start.
func (p *plan) pinBind(writable, source string) error {
	resolved := safefs.RealPath(source)
	if _, inside := safefs.Within(writable, resolved); !inside {
		return plantedLink(source, resolved)
	}
	p.state.Binds[source] = resolved
	return nil
}

// exposePath registers a host path that will be mounted. A path in the worktree is pinned. Any other is added to the
// exposure, unless it is one of the container's own files of secrets.
func (p *plan) exposePath(source string) error {
	if !filepath.IsAbs(source) {
		source = filepath.Join(p.Worktree.Dir, source)
	}
	if _, inside := safefs.Within(p.Worktree.Dir, source); inside {
		return p.pinBind(p.Worktree.Dir, source)
	}
	if !slices.Contains(p.state.SecretFiles, safefs.RealPath(source)) {
		p.exposure.Paths = append(p.exposure.Paths, source)
	}
	return nil
}

// exposeFile adds a file outside the worktree to the exposure. It is for a file that Docker reads once, at creation,
// and so needs no pin.
func (p *plan) exposeFile(file string) {
	if _, inside := safefs.Within(p.Worktree.Dir, safefs.RealPath(file)); !inside {
		p.exposure.Paths = append(p.exposure.Paths, file)
	}
}

// adaptBind adapts one of the profile's bind mounts to the worktree. keep is false for a mount of the git folder, which
// fr replaces with its own mounts.
func (p *plan) adaptBind(source, target string) (newSource, newTarget string, keep bool, err error) {
	worktree, from := p.Worktree.Dir, p.profile.Source.Root
	source = filepath.Clean(source)
	if safefs.RealPath(source) == p.Project.Git.CommonDir && safefs.RealPath(target) == p.Project.Git.CommonDir {
		return "", "", false, nil
	}
	if inner, inside := safefs.Within(from, source); inside && p.profile.Config.ComposeFiles != nil {
		source = filepath.Join(worktree, inner)
	} else if source == filepath.Dir(worktree) || source == filepath.Dir(from) {
		// Mounting the parent folder, as in the usual `../..:/workspaces`, would expose every other worktree.
		name := filepath.Base(worktree)
		if rest, inside := safefs.Within(target, p.state.Folder); inside && rest != "." {
			name, _, _ = strings.Cut(rest, "/")
		}
		source, target = worktree, path.Join(target, name)
	}
	return source, target, true, p.exposePath(source)
}

// mountSet is the mounts of one container. Only bind mounts are sure to have a source.
type mountSet []devc.Mount

// mountsToAdd returns the mounts that fr adds to the profile's own. The primary container gets the git mounts, and the
// worktree unless the profile mounts it. Unless the git mount is plain, every container gets a read-only .git file
// wherever it has the worktree. For the primary container, mountsToAdd also sets the final Root and Folder.
func (p *plan) mountsToAdd(own mountSet, r role) mountSet {
	var added mountSet
	var roots []string
	for _, mount := range own {
		if mount.IsBind() && safefs.RealPath(mount.Source()) == p.Worktree.Dir {
			roots = append(roots, path.Clean(mount.Target()))
		}
	}
	if r == primary {
		if len(roots) == 0 {
			usesRoot := func(mount devc.Mount) bool { return path.Clean(mount.Target()) == p.state.Root }
			if slices.ContainsFunc(own, usesRoot) || p.state.Root == "/" {
				p.state.Root = "/workspaces/fr-" + p.Worktree.ID()
			}
			roots, added = []string{p.state.Root}, mountSet{devc.Bind(p.Worktree.Dir, p.state.Root)}
		}
		holdsFolder := func(root string) bool { _, inside := safefs.Within(root, p.state.Folder); return inside }
		p.state.Root = roots[max(0, slices.IndexFunc(roots, holdsFolder))]
		if p.profile.Config.WorkspaceFolder == "" {
			p.state.Folder = p.state.Root
		}
		added = append(added, p.gitMounts...)
	}
	if !p.state.PlainGit {
		link := filepath.Join(p.Worktree.Dir, ".git")
		p.state.Binds[link] = link
		for _, root := range roots {
			added = append(added, devc.Bind(link, path.Join(root, ".git")).ReadOnly())
		}
	}
	return added
}

// adaptMounts expands the variables in mounts from devcontainer.json, and adapts the bind mounts to the worktree.
func (p *plan) adaptMounts(listed ...profile.Mount) (mountSet, error) {
	var mounts mountSet
	for _, entry := range listed {
		mount := devc.Mount(p.vars.ExpandAll(entry.Mount))
		if mount.IsBind() {
			source, target, keep, err := p.adaptBind(mount.Source(), mount.Target())
			if err != nil {
				return nil, err
			} else if !keep {
				continue
			}
			mount = mount.Rebound(source, target)
		}
		if len(mount) > 0 {
			mounts = append(mounts, mount)
		}
	}
	return mounts, nil
}
