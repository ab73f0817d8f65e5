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

// nameVolumes names a sibling's anonymous volumes, its image's included. A
// database's files then outlast a rebuild, as they do when Compose recreates a service.
func (s *stack) nameVolumes(ctx context.Context, builder *image.Builder, name string) error {
	service := s.services()[name]
	if devc.Replicas(service) > 1 || service["volumes_from"] != nil { // those would come to share, or to hide, a volume
		return nil
	}
	from := devc.Get[string](service, "image")
	if devc.Get[string](service, "pull_policy") == "never" {
		if found, err := s.Project.Engine.InspectImage(ctx, from); found == nil { // Compose will say that it is missing
			return err
		}
	}
	details, err := builder.Present(ctx, from, pullOptionsOf(service)...)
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
		volumes = append(volumes, s.volumeOf(devc.Mount{"type=volume", "target=" + target}))
	}
	for _, volume := range volumes {
		if devc.Get[string](volume, "type") == "volume" && devc.Get[string](volume, "source") == "" {
			key, definition := name+"-"+state.Digest(path.Clean(devc.Get[string](volume, "target")))[:8], devc.Object{}
			devc.Set(definition, "name", s.project.Name+"_"+key)
			devc.Set(volume, "source", key)
			s.project.Stack.Volumes[key] = definition
		}
	}
	if len(volumes) > 0 {
		devc.Set(service, "volumes", volumes)
	}
	return nil
}

func pullOptionsOf(service devc.Object) []string {
	if platform := devc.Get[string](service, "platform"); platform != "" {
		return []string{"--platform=" + platform}
	}
	return nil
}
