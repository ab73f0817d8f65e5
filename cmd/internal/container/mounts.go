package container

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/config"
	"fr/cmd/internal/container/gitdir"
	"fr/cmd/internal/refusal"
	"fr/devc"
	"fr/gitops"
	"fr/state/safefs"
)

// mountGit makes the repository reachable at the path that the worktree's .git file names.
func (p *plan) mountGit(ctx context.Context) error {
	checkout, err := p.Project.Checkout(ctx, p.Record)
	if err != nil {
		return err
	}
	if checkout.GitDir == "" {
		return refusal.New(refusal.NoWorktree, "git no longer knows %s as a worktree", p.Record.Worktree).
			Then("run `%s` to see what is in it", p.command("down"))
	}
	all, err := p.Project.Git.Settings(ctx)
	if err != nil {
		return err
	}
	if err := checkout.Relink(); err != nil {
		return err
	}
	// The container's user often has another id than the files.
	extra := []gitops.Setting{{Key: "safe.directory", Value: "*"}}
	switch {
	case p.memo.PlainGit:
		p.gitMounts = gitdir.Plain(p.Project.Git)
		for _, key := range []string{"user.name", "user.email"} {
			if value := gitops.Value(all, key); value != "" {
				extra = append(extra, gitops.Setting{Key: key, Value: value})
			}
		}
	case gitops.Value(all, "extensions.refstorage") == "reftable":
		return refusal.New(refusal.BadLayout, "this repository keeps its refs in a reftable, which a container can't share without also getting the base checkout's HEAD").
			Then("run `git refs migrate --ref-format=files`; or, to give the container the whole git folder, ask the operator to set `git_mount: plain` in %s",
				config.Path(p.Project.Home))
	default:
		if p.gitMounts, err = p.View().Prepare(ctx, checkout); err != nil {
			return err
		}
	}
	for _, mount := range p.gitMounts {
		if _, inside := safefs.Within(checkout.GitDir, mount.Source()); inside {
			if err := p.pin(checkout.GitDir, mount.Source()); err != nil {
				return err
			}
		}
	}
	if devc.Get[devc.Object](p.override, "containerEnv")["GIT_CONFIG_COUNT"] == nil {
		p.gitEnv = []string{fmt.Sprint("GIT_CONFIG_COUNT=", len(extra))}
		for i, setting := range extra {
			p.gitEnv = append(p.gitEnv, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting.Key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting.Value))
		}
	}
	return nil
}

// pin notes where a path within a folder that the container can write leads,
// since Docker follows a link there each time it starts the container.
func (p *plan) pin(writable, source string) error {
	resolved := safefs.RealPath(source)
	if _, inside := safefs.Within(writable, resolved); !inside {
		return plantedLink(source, resolved)
	}
	p.memo.Binds[source] = resolved
	return nil
}

// expose notes a host path that the container will see.
func (p *plan) expose(source string) error {
	if !filepath.IsAbs(source) {
		source = filepath.Join(p.Record.Worktree, source)
	}
	if _, inside := safefs.Within(p.Record.Worktree, source); inside {
		return p.pin(p.Record.Worktree, source)
	}
	if !slices.Contains(p.memo.SecretFiles, safefs.RealPath(source)) {
		p.exposure.Paths = append(p.exposure.Paths, source)
	}
	return nil
}

// exposeFile notes a host file whose content the container will get once.
func (p *plan) exposeFile(file string) {
	if _, inside := safefs.Within(p.Record.Worktree, safefs.RealPath(file)); !inside {
		p.exposure.Paths = append(p.exposure.Paths, file)
	}
}

// rebind makes one of the profile's bind mounts fit a worktree. keep is false
// for one that fr's own mounts replace.
func (p *plan) rebind(source, target string) (newSource, newTarget string, keep bool, err error) {
	worktree, from := p.Record.Worktree, p.profile.Source.Root
	source = filepath.Clean(source)
	if safefs.RealPath(source) == p.Project.Git.CommonDir && safefs.RealPath(target) == p.Project.Git.CommonDir {
		return "", "", false, nil
	}
	if inner, inside := safefs.Within(from, source); inside && p.profile.Config.ComposeFiles != nil {
		source = filepath.Join(worktree, inner)
	} else if source == filepath.Dir(worktree) || source == filepath.Dir(from) {
		// The usual `../..:/workspaces` would show every other worktree.
		name := filepath.Base(worktree)
		if rest, inside := safefs.Within(target, p.memo.Folder); inside && rest != "." {
			name, _, _ = strings.Cut(rest, "/")
		}
		source, target = worktree, path.Join(target, name)
	}
	return source, target, true, p.expose(source)
}

// mountSet is one container's mounts, as far as they are the host's.
type mountSet []devc.Mount

// complete returns what to add to the profile's own mounts: the worktree if
// none of them has it, and in any case a read-only .git file wherever it shows.
func (p *plan) complete(own mountSet, r role) mountSet {
	var added mountSet
	var roots []string
	for _, mount := range own {
		if mount.IsBind() && safefs.RealPath(mount.Source()) == p.Record.Worktree {
			roots = append(roots, path.Clean(mount.Target()))
		}
	}
	if r == primary {
		if len(roots) == 0 {
			if slices.ContainsFunc(own, func(mount devc.Mount) bool { return path.Clean(mount.Target()) == p.memo.Root }) || p.memo.Root == "/" {
				p.memo.Root = "/workspaces/fr-" + p.Record.ID()
			}
			roots, added = []string{p.memo.Root}, mountSet{devc.Bind(p.Record.Worktree, p.memo.Root)}
		}
		holdsFolder := func(root string) bool { _, inside := safefs.Within(root, p.memo.Folder); return inside }
		if p.memo.Root = roots[max(0, slices.IndexFunc(roots, holdsFolder))]; p.profile.Config.WorkspaceFolder == "" {
			p.memo.Folder = p.memo.Root
		}
		added = append(added, p.gitMounts...)
	}
	if !p.memo.PlainGit {
		link := filepath.Join(p.Record.Worktree, ".git")
		p.memo.Binds[link] = link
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
