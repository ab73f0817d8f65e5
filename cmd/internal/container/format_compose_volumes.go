package container

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"fr/cmd/internal/container/image"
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
			f.defineVolume(key)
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
		devc.Set(volume, "source", source)
		if mount.Type() == "volume" && f.project.Stack.Volumes[source] == nil {
			f.defineVolume(source)
		}
	}
	return volume
}

// defineVolume adds a volume that belongs to this workspace.
func (f *composeFormat) defineVolume(key string) {
	definition := devc.Object{}
	devc.Set(definition, "name", f.project.Name+"_"+key)
	f.project.Stack.Volumes[key] = definition
}
