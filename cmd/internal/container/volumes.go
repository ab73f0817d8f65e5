package container

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/ui"
	"fr/devc"
	"fr/state/safefs"
)

// volumeName describes the name of a volume in devcontainer.json or in an image's settings.
type volumeName struct {
	// afterFolder means that the name has the folder's in it.
	afterFolder bool
	// bySlug is the name with the worktree's own folder name in that place. A private volume is named after it.
	bySlug string
}

// noteVolume remembers how a volume's name was written, since only its expanded form is passed on.
func (p *plan) noteVolume(written string) {
	old := p.vars
	old.LocalName = p.slug()
	old.ContainerFolder = old.Expand(cmp.Or(p.profile.Config.WorkspaceFolder, "/workspaces/"+p.slug()))
	p.volumeNames[p.vars.Expand(written)] = volumeName{
		afterFolder: strings.Contains(written, "WorkspaceFolderBasename}"), bySlug: old.Expand(written),
	}
}

// volumeKey returns the part of a private volume's name that follows the workspace's prefix.
func (p *plan) volumeKey(name string) string {
	return safeVolumeName(cmp.Or(p.volumeNames[name].bySlug, name))
}

func safeVolumeName(name string) string {
	return regexp.MustCompile(`[^a-zA-Z0-9_.-]`).ReplaceAllString(name, "-")
}

// scopeOf decides who uses a named volume of a single container. mounts are all of that container's.
func (p *plan) scopeOf(volume devc.Mount, mounts mountSet) profile.Scope {
	holdsIt := func(bind devc.Mount) bool {
		_, ofWorktree := safefs.Within(p.Worktree.Dir, bind.Source())
		_, inside := safefs.Within(path.Clean(bind.Target()), path.Clean(volume.Target()))
		return bind.IsBind() && ofWorktree && inside
	}
	if scope, listed := p.profile.Volumes[volume.Source()]; listed {
		return scope
	} else if p.volumeNames[volume.Source()].afterFolder || slices.ContainsFunc(mounts, holdsIt) {
		return profile.Private
	}
	return profile.Shared
}

// scopeVolumes gives the private volumes of a single container names of the workspace's own. It takes over the image's volumes to do so,
// since a mount in the profile replaces one of the same target.
func (p *plan) scopeVolumes(s *spec) error {
	for _, entry := range slices.Backward(p.imageMounts) {
		target := path.Clean(p.vars.Expand(entry.Target()))
		replaces := func(m devc.Mount) bool { return path.Clean(m.Target()) == target }
		if entry.Type() == "volume" && !slices.ContainsFunc(slices.Concat(s.mounts, s.listedMounts), replaces) {
			adapted, err := p.adaptMounts(entry)
			if err != nil {
				return err
			}
			s.listedMounts = append(s.listedMounts, adapted...)
		}
	}
	// A name with ${devcontainerId} is the workspace's own already.
	isNamed := func(m devc.Mount) bool {
		return m.Type() == "volume" && m.Source() != "" && !strings.Contains(m.Source(), p.vars.DevcontainerID)
	}
	scopes := map[string]profile.Scope{}
	for _, mount := range s.listedMounts {
		if isNamed(mount) && scopes[mount.Source()] != profile.Private { // one volume may be mounted twice
			scopes[mount.Source()] = p.scopeOf(mount, slices.Concat(s.mounts, s.addedMounts))
		}
	}
	for i, mount := range s.listedMounts {
		if name := mount.Source(); isNamed(mount) && scopes[name] == profile.Private {
			own := p.composeProject() + "_" + p.volumeKey(name)
			s.listedMounts[i], p.inherited[own] = mount.Rebound(own, mount.Target()), p.volumeNames[name].bySlug
			if strings.Contains(p.vars.Expand(string(p.profile.Config.Members["initializeCommand"])), name) {
				p.seeds[own] = name
			}
		}
	}
	maps.DeleteFunc(scopes, func(_ string, scope profile.Scope) bool { return scope == profile.Private })
	p.reportShared(slices.Sorted(maps.Keys(scopes)))
	return nil
}

// reportShared names the volumes that other workspaces use too.
func (p *plan) reportShared(names []string) {
	for _, name := range names {
		p.shared = append(p.shared, "shared volume = "+name)
	}
	if len(names) > 0 {
		p.Project.Log.Noticef("shared with other workspaces, and kept by `down`: the volume %s", ui.ShortList(names))
	}
}

// ownVolumesFile is in the runtime folder of a workspace whose private volumes have names of its own.
const ownVolumesFile = "own-volumes"

// inheritVolumes fills the private volumes once: from those that the workspace's container had under the first release, or else from those
// that initializeCommand has filled. The originals stay, because others may use them. No container of this workspace may be running.
func (p *plan) inheritVolumes(ctx context.Context) error {
	runtime, originals := p.Worktree.Runtime(), p.seeds
	if hadContainer, _ := safefs.Exists(runtime.File(overrideFile)); hadContainer {
		originals = p.inherited
	}
	if done, _ := safefs.Exists(runtime.File(ownVolumesFile)); !done && len(originals) > 0 {
		existing, err := p.Project.Engine.VolumesNamed(ctx, slices.Collect(maps.Values(originals))...)
		if err != nil {
			return err
		}
		for _, own := range slices.Sorted(maps.Keys(originals)) {
			if old := originals[own]; slices.Contains(existing, old) {
				p.Project.Log.Noticef("copying the volume %s to one of this workspace's own; the original stays", old)
				mounts := []devc.Mount{
					{"type=volume", "source=" + old, "target=/fr-from", "readonly"}, {"type=volume", "source=" + own, "target=/fr-to"},
				}
				if err := p.Project.Engine.AsRoot(ctx, p.state.Image, mounts, "cp -a /fr-from/. /fr-to"); err != nil {
					return fmt.Errorf("copy the volume %s: %w", old, err)
				}
			}
		}
	}
	return safefs.Touch(runtime.File(ownVolumesFile))
}
