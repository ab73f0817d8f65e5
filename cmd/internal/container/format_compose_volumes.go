package container

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"fr/cmd/internal/container/image"
	"fr/cmd/internal/profile"
	"fr/devc"
	"fr/state"
)

// nameVolumes names a sibling's anonymous volumes, including those that its image declares. A database's files then
// survive a rebuild, as they do when Compose recreates a service.
func (f *composeFormat) nameVolumes(ctx context.Context, builder *image.Builder, name string) error {
	service := f.services()[name]
	// Replicas would end up sharing the named volume, and it could hide a volume from volumes_from.
	if devc.Replicas(service) > 1 || service["volumes_from"] != nil {
		return nil
	}
	from := devc.Get[string](service, "image")
	if devc.Get[string](service, "pull_policy") == "never" {
		if found, err := f.Project.Engine.InspectImage(ctx, from); found == nil { // Compose reports a missing image
			return err
		}
	}
	details, err := builder.PullIfMissing(ctx, from, pullOptionsOf(service)...)
	if err != nil {
		return err
	}
	anonymous := map[string]bool{}
	for target := range details.Config.Volumes {
		anonymous[path.Clean(target)] = true
	}
	for _, entry := range devc.Get[[]string](service, "tmpfs") {
		target, _, _ := strings.Cut(entry, ":")
		delete(anonymous, path.Clean(target))
	}
	volumes := devc.Get[[]devc.Object](service, "volumes")
	for _, volume := range volumes {
		delete(anonymous, path.Clean(devc.Get[string](volume, "target")))
	}
	for _, target := range slices.Sorted(maps.Keys(anonymous)) {
		volumes = append(volumes, f.volumeOf(devc.Mount{"type=volume", "target=" + target}))
	}
	for _, volume := range volumes {
		if devc.Get[string](volume, "type") == "volume" && devc.Get[string](volume, "source") == "" {
			key := name + "-" + state.Digest(path.Clean(devc.Get[string](volume, "target")))[:8]
			devc.Set(volume, "source", key)
			f.defineVolume(key, key)
		}
	}
	setList(service, "volumes", volumes)
	return nil
}

func pullOptionsOf(service devc.Object) []string {
	if platform := devc.Get[string](service, "platform"); platform != "" {
		return []string{"--platform=" + platform}
	}
	return nil
}

// volumeOf converts a mount to Compose's long syntax. It defines a named volume that the project lacks.
func (f *composeFormat) volumeOf(mount devc.Mount) devc.Object {
	volume := devc.Object{}
	devc.Set(volume, "type", mount.Type())
	devc.Set(volume, "target", mount.Target())
	devc.Set(volume, "read_only", mount.IsReadOnly())
	if source := mount.Source(); source != "" {
		if mount.Type() == "volume" && f.project.Stack.Volumes[source] == nil {
			source = f.volumeKey(source)
			f.defineVolume(source, mount.Source())
		}
		devc.Set(volume, "source", source)
	}
	return volume
}

// defineVolume adds a volume that the Compose files lack. listedAs is the name by which the profiles file knows it.
func (f *composeFormat) defineVolume(key, listedAs string) {
	if f.project.Stack.Volumes[key] == nil {
		f.project.Stack.Volumes[key] = devc.Object{}
		f.scopeVolume(key, listedAs, f.project.Stack.Volumes[key])
	}
}

// scopeVolume names a volume. Compose keeps a project's volumes to that project, so each is private unless it is external or the profiles
// file lists it as shared. A shared one without a fixed name is shared by the repository's workspaces.
func (f *composeFormat) scopeVolume(key, listedAs string, definition devc.Object) {
	own, name := f.project.Name+"_"+key, devc.Get[string](definition, "name")
	scope := cmp.Or(f.profile.Volumes[listedAs], f.profile.Volumes[name])
	if scope == profile.Private || (scope == "" && !devc.Get[bool](definition, "external")) {
		if devc.Get[bool](definition, "external") {
			f.inherited[own] = cmp.Or(name, key)
		}
		definition.Delete("external")
		devc.Set(definition, "name", own)
		return
	}
	if name == "" || name == own {
		name = "fr-shared-" + state.Digest(f.Project.Git.CommonDir)[:12] + "_" + safeVolumeName(listedAs)
		devc.Set(definition, "name", name)
	}
	f.shared = append(f.shared, name)
}

func (f *composeFormat) ownVolume(key string) string { return key }

func (f *composeFormat) volumeAt(s *spec, target string) string {
	for _, volume := range devc.Get[[]devc.Object](f.services()[s.service], "volumes") {
		if devc.Get[string](volume, "type") == "volume" && path.Clean(devc.Get[string](volume, "target")) == target {
			return devc.Get[string](f.project.Stack.Volumes[devc.Get[string](volume, "source")], "name")
		}
	}
	return ""
}
