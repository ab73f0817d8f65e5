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

	"fr/cmd/internal/refusal"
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
	// The names are noted first, because a build replaces its service's image, and may come before its turn.
	images := map[string]string{}
	for name, service := range services {
		if service["build"] != nil {
			images[name] = imageOf(service)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(images)) {
		if !started[name] && borrowers[images[name]] == nil {
			continue
		}
		if err := b.forService(ctx, project, name, nil); err != nil {
			return err
		}
		for _, borrower := range borrowers[images[name]] {
			Use(borrower, devc.Get[string](services[name], "image"))
		}
	}
	for name := range images {
		if services[name]["build"] != nil {
			b.deferBuild(services[name], name)
		}
	}
	return nil
}

func imageOf(service devc.Object) string {
	return strings.TrimSuffix(devc.Get[string](service, "image"), ":latest")
}

// forService builds a service's image, after those of the services that it has as build contexts. It then replaces the
// service's `build` with that `image`. waiting holds the services whose builds wait for this one.
func (b *Builder) forService(ctx context.Context, project Project, name string, waiting []string) error {
	service := project.Stack.Services[name]
	if service["build"] == nil { // it is built already, or Compose reports that it can't be a context
		return nil
	}
	waiting = append(slices.Clip(waiting), name)
	for _, source := range slices.Sorted(maps.Values(contextsOf(service))) {
		needed, isService := strings.CutPrefix(source, serviceContext)
		if !isService {
			continue
		}
		if slices.Contains(waiting, needed) {
			return refusal.New(refusal.BadProfile, "the builds of these services need each other: %s", strings.Join(waiting, ", ")).
				Then("remove %q from the additional_contexts of service %s", source, name)
		}
		if err := b.forService(ctx, project, needed, waiting); err != nil {
			return err
		}
	}
	in, err := b.inputsOf(ctx, service)
	if err != nil {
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
	for _, other := range project.Stack.Services {
		replaceContext(other, serviceContext+name, imageContext+built)
	}
	return err
}

// inputsOf hashes what a service's image is built from.
func (b *Builder) inputsOf(ctx context.Context, service devc.Object) (*inputs, error) {
	build := devc.Get[devc.Object](service, "build")
	portable := maps.Clone(build)
	portable.Delete("context", "dockerfile", "tags")
	settings, err := json.Marshal(portable)
	if err != nil {
		return nil, err
	}
	in := newInputs()
	in.addText(string(settings), devc.Get[string](service, "platform"))
	in.incomplete = len(build.Only("secrets", "ssh")) > 0
	for _, source := range slices.Sorted(maps.Values(contextsOf(service))) {
		name, isImage := strings.CutPrefix(source, imageContext)
		if !isImage {
			in.incomplete = true
			continue
		}
		hasTriggers, err := in.addImage(ctx, b.Engine, name)
		if err != nil {
			return nil, err
		}
		// What is built on an image of this workspace's own is its own too.
		in.incomplete = in.incomplete || hasTriggers || strings.HasPrefix(name, ownRepository(b.WorkspaceID))
	}
	source := buildSource{
		file: cmp.Or(devc.Get[string](build, "dockerfile"), "Dockerfile"), inline: devc.Get[string](build, "dockerfile_inline"),
		folder: devc.Get[string](build, "context"), args: devc.Get[map[string]string](build, "args"),
	}
	if !filepath.IsAbs(source.file) {
		source.file = filepath.Join(source.folder, source.file)
	}
	return in, in.addDockerfile(ctx, b.Engine, source)
}

// These begin an additional build context that is another service's image, or any image.
const (
	serviceContext = "service:"
	imageContext   = "docker-image://"
)

// contextsOf returns the additional contexts of a service's build, by name.
func contextsOf(service devc.Object) map[string]string {
	return devc.Get[map[string]string](devc.Get[devc.Object](service, "build"), "additional_contexts")
}

func replaceContext(service devc.Object, old, replacement string) {
	contexts := contextsOf(service)
	for name, source := range contexts {
		if source == old {
			contexts[name] = replacement
			build := devc.Get[devc.Object](service, "build")
			devc.Set(build, "additional_contexts", contexts)
			devc.Set(service, "build", build)
		}
	}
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
