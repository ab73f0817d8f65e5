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

// adaptBind adapts one of the profile's bind mounts to the worktree. keep is false for a mount of the git folder or a part of it, which
// fr replaces with its own mounts.
func (p *plan) adaptBind(source, target string) (newSource, newTarget string, keep bool, err error) {
	worktree, from := p.Worktree.Dir, p.profile.Source.Root
	source = filepath.Clean(source)
	if safefs.RealPath(source) == p.Project.Git.CommonDir && safefs.RealPath(target) == p.Project.Git.CommonDir {
		return "", "", false, nil
	}
	if source == filepath.Dir(worktree) || source == filepath.Dir(from) {
		// Mounting the parent folder, as in the usual `../..:/workspaces`, would expose every other worktree.
		name := p.state.Name
		if rest, inside := safefs.Within(target, p.state.Folder); inside && rest != "." {
			name, _, _ = strings.Cut(rest, "/")
		}
		return worktree, path.Join(target, name), true, p.exposePath(worktree)
	}
	if beside, found := p.besideBase(source); found {
		source = beside
		if inner, inside := safefs.Within(p.base, source); inside {
			source = filepath.Join(worktree, inner)
		} else {
			p.shared = append(p.shared, "folder beside the base checkout = "+source)
		}
	} else if inner, inside := safefs.Within(from, source); inside && p.profile.Config.ComposeFiles != nil {
		source = filepath.Join(worktree, inner)
	}
	if inner, inside := safefs.Within(filepath.Join(worktree, ".git"), source); inside {
		return p.adaptGitBind(inner, target)
	}
	if inner, inside := safefs.Within(path.Join(p.state.Root, ".git"), target); inside && inner != "." {
		target = path.Join(p.Project.Git.CommonDir, inner) // that is where git in the container looks
	}
	return source, target, true, p.exposePath(source)
}

// besideBase translates a path such as ../shared, which leads from the worktree into fr's home, to the place that it names from the base
// checkout.
func (p *plan) besideBase(source string) (string, bool) {
	_, inWorktree := safefs.Within(p.Worktree.Dir, source)
	name, inParent := safefs.Within(filepath.Dir(p.Worktree.Dir), source)
	return filepath.Join(filepath.Dir(p.base), name), !inWorktree && inParent && p.isInHome()
}

// isInHome reports whether fr chose the worktree's place, so that its neighbours are other worktrees.
func (p *plan) isInHome() bool {
	_, inCache := safefs.Within(p.Project.Home.Cache, p.Worktree.Dir)
	_, inWorktrees := safefs.Within(p.Project.Home.Worktrees(), p.Worktree.Dir)
	return inCache || inWorktrees
}

// adaptGitBind adapts a mount of something in .git, which in a worktree is a file. Mounted over itself, it is meant to keep the container
// from changing the host's hooks or settings, as the private git folder does already. Anywhere else, it gets the container's own copy.
func (p *plan) adaptGitBind(name, target string) (newSource, newTarget string, keep bool, err error) {
	overItself := strings.HasSuffix(path.Clean(target), path.Join("/.git", name))
	if p.state.PlainGit {
		source := filepath.Join(p.Project.Git.CommonDir, name)
		if overItself {
			target = source
		}
		return source, target, target != p.Project.Git.CommonDir, p.pinBind(p.Project.Git.CommonDir, source)
	} else if overItself {
		if _, inRoot := safefs.Within(p.state.Root, target); !inRoot {
			p.Project.Log.Noticef("the mount at %s is left out, because a worktree's .git is a file", target)
		}
		return "", "", false, nil
	}
	source := filepath.Join(p.GitDir().Dir(), name)
	return source, target, true, p.pinBind(p.GitDir().Dir(), source)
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
		holdsFolder := func(root string) bool { _, inside := safefs.Within(root, p.state.Folder); return inside }
		// A single container has the usual mount besides its others, unless the profile replaces that one.
		getsUsual := p.profile.Config.ComposeFiles == nil && p.profile.Config.WorkspaceMount == nil
		if len(roots) == 0 || (getsUsual && !slices.ContainsFunc(roots, holdsFolder)) {
			usesRoot := func(mount devc.Mount) bool { return path.Clean(mount.Target()) == p.state.Root }
			if slices.ContainsFunc(own, usesRoot) || p.state.Root == "/" {
				p.state.Root = "/workspaces/fr-" + p.Worktree.ID()
			}
			roots, added = slices.Insert(roots, 0, p.state.Root), mountSet{devc.Bind(p.Worktree.Dir, p.state.Root)}
		}
		p.state.Root = roots[max(0, slices.IndexFunc(roots, holdsFolder))]
		if p.profile.Config.WorkspaceFolder == "" {
			p.state.Folder = p.state.Root
		}
		added = slices.Concat(added, p.gitMounts, p.agentMounts)
	}
	if !p.state.PlainGit {
		link := filepath.Join(p.Worktree.Dir, ".git")
		p.state.Binds[link] = link
		for _, root := range roots {
			added = append(added, devc.Bind(link, path.Join(root, ".git")).ReadOnly())
		}
	}
	for _, mount := range added {
		if r == primary && mount.IsReadOnly() {
			p.state.Protected = append(p.state.Protected, mount.Target())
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
			_, inWorktree := safefs.Within(p.Worktree.Dir, source)
			if strings.Contains(entry.Source(), profile.LocalNameReference) && !inWorktree && !mount.IsReadOnly() {
				p.Project.Log.Warnf("every workspace of this repository writes to %s; for one each, mount a volume there", source)
			}
			mount = mount.Rebound(source, target)
		} else {
			p.noteVolume(entry.Source())
		}
		if len(mount) > 0 {
			mounts = append(mounts, mount)
		}
	}
	return mounts, nil
}
