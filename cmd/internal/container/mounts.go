package container

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fr/devc"
	"fr/state/safefs"
)

// pin notes where a path within a folder that the container can write leads,
// since Docker follows a link there each time it starts the container.
func (p *plan) pin(writable, source string) error {
	resolved := safefs.RealPath(source)
	if _, inside := safefs.Within(writable, resolved); !inside {
		return plantedLink(source, resolved)
	}
	p.state.Binds[source] = resolved
	return nil
}

// expose notes a host path that the container will see.
func (p *plan) expose(source string) error {
	if !filepath.IsAbs(source) {
		source = filepath.Join(p.Worktree.Dir, source)
	}
	if _, inside := safefs.Within(p.Worktree.Dir, source); inside {
		return p.pin(p.Worktree.Dir, source)
	}
	if !slices.Contains(p.state.SecretFiles, safefs.RealPath(source)) {
		p.exposure.Paths = append(p.exposure.Paths, source)
	}
	return nil
}

// exposeFile notes a host file whose content the container will get once.
func (p *plan) exposeFile(file string) {
	if _, inside := safefs.Within(p.Worktree.Dir, safefs.RealPath(file)); !inside {
		p.exposure.Paths = append(p.exposure.Paths, file)
	}
}

// rebind makes one of the profile's bind mounts fit a worktree. keep is false
// for one that fr's own mounts replace.
func (p *plan) rebind(source, target string) (newSource, newTarget string, keep bool, err error) {
	worktree, from := p.Worktree.Dir, p.profile.Source.Root
	source = filepath.Clean(source)
	if safefs.RealPath(source) == p.Project.Git.CommonDir && safefs.RealPath(target) == p.Project.Git.CommonDir {
		return "", "", false, nil
	}
	if inner, inside := safefs.Within(from, source); inside && p.profile.Config.ComposeFiles != nil {
		source = filepath.Join(worktree, inner)
	} else if source == filepath.Dir(worktree) || source == filepath.Dir(from) {
		// The usual `../..:/workspaces` would show every other worktree.
		name := filepath.Base(worktree)
		if rest, inside := safefs.Within(target, p.state.Folder); inside && rest != "." {
			name, _, _ = strings.Cut(rest, "/")
		}
		source, target = worktree, path.Join(target, name)
	}
	return source, target, true, p.expose(source)
}

// mountSet is one container's mounts, as far as they are the host's.
type mountSet []devc.Mount

// mountsToAdd returns what to add to the profile's own mounts: the worktree if
// none of them has it, and in any case a read-only .git file wherever it shows.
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
			if slices.ContainsFunc(own, func(mount devc.Mount) bool { return path.Clean(mount.Target()) == p.state.Root }) || p.state.Root == "/" {
				p.state.Root = "/workspaces/fr-" + p.Worktree.ID()
			}
			roots, added = []string{p.state.Root}, mountSet{devc.Bind(p.Worktree.Dir, p.state.Root)}
		}
		holdsFolder := func(root string) bool { _, inside := safefs.Within(root, p.state.Folder); return inside }
		if p.state.Root = roots[max(0, slices.IndexFunc(roots, holdsFolder))]; p.profile.Config.WorkspaceFolder == "" {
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

// ownMounts returns the mounts of the profile's devcontainer.json, made to fit.
func (p *plan) ownMounts(listed []devc.Mount) (mountSet, error) {
	var mounts mountSet
	for _, mount := range listed {
		if mount = p.vars.ExpandAll(mount); mount.IsBind() {
			source, target, keep, err := p.rebind(mount.Source(), mount.Target())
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

func (p *plan) listedMounts() []devc.Mount {
	var listed []devc.Mount
	for _, mount := range p.profile.Config.Mounts {
		listed = append(listed, mount.Mount)
	}
	return listed
}
