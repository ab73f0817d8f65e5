package image

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"

	"fr/devc"
)

// Project is a compose project whose images are to be built.
type Project struct {
	Compose devc.Compose
	Name    string
	Stack   devc.Stack
}

// ForService builds a service that has a `build`, and leaves it with only an `image`.
func (b *Builder) ForService(ctx context.Context, project Project, name string) error {
	service := project.Stack.Services[name]
	build := devc.Get[devc.Object](service, "build")
	if build == nil {
		return nil
	}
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
	if err := in.dockerfile(ctx, file, folder); err != nil {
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

// Leave makes a service that Compose may build by itself this workspace's own.
func (b *Builder) Leave(service devc.Object, name string) {
	if service["build"] != nil {
		in := newInputs()
		in.text(name)
		claim(service, ownRepository(b.WorkspaceID)+":"+in.key(), OwnLabels(b.Home, b.WorkspaceID))
	}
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
