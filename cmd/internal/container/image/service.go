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

// ForServices builds the images that the started services need. A service whose `image` is the result of another
// service's `build` gets the image built for this workspace, not the user's image of that name.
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
			b.deferBuild(service, name)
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

// forService builds a service's image, and replaces the service's `build` with that `image`.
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
	in.addText(string(settings), devc.Get[string](service, "platform"))
	in.incomplete = len(build.Only("additional_contexts", "secrets", "ssh", "dockerfile_inline")) > 0
	folder, file := devc.Get[string](build, "context"), cmp.Or(devc.Get[string](build, "dockerfile"), "Dockerfile")
	if !filepath.IsAbs(file) {
		file = filepath.Join(folder, file)
	}
	if err := in.addDockerfile(ctx, b.Engine, file, folder, devc.Get[map[string]string](build, "args")); err != nil {
		return err
	}
	if in.incomplete {
		in.addText(name)
	}
	built, err := b.buildIfMissing(ctx, "the image of service "+name, in, func(image string, labels []devc.Label, log io.Writer) error {
		setBuildImage(service, b.Engine.LocalName(image), labels)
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

// deferBuild handles a service that is not started, but that Compose may build later. It names and labels the image as
// belonging to this workspace.
func (b *Builder) deferBuild(service devc.Object, name string) {
	in := newInputs()
	in.addText(name)
	setBuildImage(service, ownRepository(b.WorkspaceID)+":"+in.tag(), OwnLabels(b.Home, b.WorkspaceID))
}

// setBuildImage makes a service's build produce only the given image, so that it never overwrites one of the user's
// tags.
func setBuildImage(service devc.Object, image string, labels []devc.Label) {
	build := devc.Get[devc.Object](service, "build")
	build.Delete("tags")
	devc.AddLabels(build, labels)
	devc.Set(service, "build", build)
	devc.Set(service, "image", image)
}

// Use makes a service run an image that the engine already has, without a build or a pull.
func Use(service devc.Object, image string) {
	service.Delete("build", "pull_policy")
	devc.Set(service, "image", image)
}
