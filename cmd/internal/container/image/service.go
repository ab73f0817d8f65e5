package image

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/devc"
)

// Project is a compose project whose images are to be built.
type Project struct {
	Compose devc.Compose
	Name    string
	Stack   devc.Stack
}

// ForServices builds the images that the started services need. A service that
// names the image of another's `build` gets this workspace's, not the user's own of that name.
func (b *Builder) ForServices(ctx context.Context, project Project, started map[string]bool) error {
	services := project.Stack.Services
	borrowers := map[string][]devc.Object{}
	for name, service := range services {
		if started[name] && service["build"] == nil {
			image := imageOf(service)
			borrowers[image] = append(borrowers[image], service)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(services)) {
		service, image := services[name], imageOf(services[name])
		if service["build"] == nil {
			continue
		}
		if !started[name] && borrowers[image] == nil {
			b.leave(service, name)
			continue
		}
		if err := b.forService(ctx, project, name); err != nil {
			return err
		}
		for _, borrower := range borrowers[image] {
			Use(borrower, devc.Get[string](service, "image"))
		}
	}
	return nil
}

func imageOf(service devc.Object) string {
	return strings.TrimSuffix(devc.Get[string](service, "image"), ":latest")
}

// forService builds a service that has a `build`, and leaves it with only an `image`.
func (b *Builder) forService(ctx context.Context, project Project, name string) error {
	service := project.Stack.Services[name]
	build := devc.Get[devc.Object](service, "build")
	in := newInputs()
	portable := maps.Clone(build)
	portable.Delete("context", "dockerfile", "tags")
	settings, err := json.Marshal(portable)
	if err != nil {
		return err
	}
	in.text(string(settings), devc.Get[string](service, "platform"))
	in.unknown = len(build.Only("additional_contexts", "secrets", "ssh", "dockerfile_inline")) > 0
	folder, file := devc.Get[string](build, "context"), cmp.Or(devc.Get[string](build, "dockerfile"), "Dockerfile")
	if !filepath.IsAbs(file) {
		file = filepath.Join(folder, file)
	}
	if err := in.dockerfile(ctx, b.Engine, file, folder, devc.Get[map[string]string](build, "args")); err != nil {
		return err
	}
	if in.unknown {
		in.text(name)
	}
	built, err := b.provide(ctx, "the image of service "+name, in, func(image string, labels []devc.Label, log io.Writer) error {
		claim(service, image, labels)
		file := filepath.Join(b.Scratch, "build.json")
		defer func() { _ = os.Remove(file) }()
		if err := project.Stack.Write(file); err != nil {
			return err
		}
		return project.Compose.Build(ctx, file, project.Name, name, b.NoCache, log)
	})
	Use(service, built)
	return err
}

// leave makes a service that Compose may build by itself this workspace's own.
func (b *Builder) leave(service devc.Object, name string) {
	in := newInputs()
	in.text(name)
	claim(service, ownRepository(b.WorkspaceID)+":"+in.key(), OwnLabels(b.Home, b.WorkspaceID))
}

// claim has a service's build result in that image alone, never in a tag of the user's.
func claim(service devc.Object, image string, labels []devc.Label) {
	build := devc.Get[devc.Object](service, "build")
	build.Delete("tags")
	devc.AddLabels(build, labels)
	devc.Set(service, "build", build)
	devc.Set(service, "image", image)
}

// Use has a service run an image that is already here.
func Use(service devc.Object, image string) {
	service.Delete("build", "pull_policy")
	devc.Set(service, "image", image)
}
